package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

// Deployment is a lock node whose servers elect their primary and announce where it is:
// a primary that sentinels watch, or a cluster. It is safe for concurrent use.
type Deployment struct {
	Topology strategies.Topology
	// URL has the credentials and the database for the servers that hold data.
	URL string
	// Seeds are the URLs of the sentinels, or of some of the cluster's servers.
	Seeds []string
	// Master is what the sentinels call the primary.
	Master string

	mu sync.Mutex
	// servers holds each server that the harness talks to, by the address that it announces.
	servers map[string]*Server
	// watched holds the servers with data that Ping asks.
	watched []*Server

	// The rest is for a deployment of our own, and supply is nil for any other.
	supply      *Supply
	dir         string
	members     []*member
	sentinels   []*Server
	replication Replication
	// unsettled is set while an election or the move of a slot is under way.
	// elected says that the current run has had an election.
	unsettled, elected atomic.Bool
}

// member is a server with data in a deployment of our own.
type member struct {
	*Server
	// announced is the address that others are told: that of its gate, if it has one.
	announced string
	gate      *gate
	// partner is its replica or its primary.
	partner *member
	// id is its name in a cluster, and bus stands before its cluster bus if it has a gate.
	id, busPort string
	bus         net.Listener
}

// server returns the server that announces an address.
func (d *Deployment) server(addr string) (*Server, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.servers[addr]; s != nil {
		return s, nil
	} else if d.supply != nil {
		return nil, errors.New("no server of the deployment announces " + addr)
	}
	s, err := Connect(WithAddr(d.URL, addr))
	if err == nil {
		s.inCluster, d.servers[addr] = d.Topology == strategies.Cluster, s
	}
	return s, err
}

// Dial connects to the server that announces an address, or to a seed.
func (d *Deployment) Dial(ctx context.Context, addr string) (net.Conn, error) {
	s, err := d.server(addr)
	if err != nil {
		return nil, err
	}
	return s.Dial(ctx)
}

// shard is a primary's address, and a range of the slots that it serves.
type shard struct {
	addr        string
	first, last int
}

// shards asks the first seed where the primaries are now.
func (d *Deployment) shards(ctx context.Context) ([]shard, error) {
	seed := d.seed()
	if d.Topology == strategies.Sentinel {
		addr, err := seed.primaryOf(ctx, d.Master)
		return []shard{{addr: addr}}, err
	}
	ranges, err := seed.Client.ClusterSlots(ctx).Result() //nolint:staticcheck // Redis 6.2 lacks CLUSTER SHARDS.
	shards := make([]shard, len(ranges))
	for i, r := range ranges {
		shards[i] = shard{OrHostOf(seed.addr(), r.Nodes[0].Addr), r.Start, r.End}
	}
	if err == nil && len(shards) == 0 {
		err = errors.New("the cluster serves no slot")
	}
	return shards, err
}

func (d *Deployment) seed() *Server {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.servers[AddrOf(d.Seeds[0])]
}

func (d *Deployment) primaries(ctx context.Context) (primaries []*Server, err error) {
	shards, err := d.shards(ctx)
	for i := 0; i < len(shards) && err == nil; i++ {
		var s *Server
		if s, err = d.server(shards[i].addr); err == nil && !slices.Contains(primaries, s) {
			primaries = append(primaries, s)
		}
	}
	return primaries, err
}

// Owner returns the primary that serves a key, and in a cluster the key's slot.
func (d *Deployment) Owner(ctx context.Context, key string) (owner *Server, slot int, err error) {
	shards, err := d.shards(ctx)
	if err == nil && d.Topology == strategies.Cluster {
		slot, err = d.seed().Client.Do(ctx, "cluster", "keyslot", key).Int()
	}
	if err != nil {
		return nil, 0, err
	}
	i := slices.IndexFunc(shards, func(s shard) bool { return s.first <= slot && slot <= s.last })
	if i < 0 {
		return nil, 0, fmt.Errorf("no server of the cluster serves slot %d", slot)
	}
	owner, err = d.server(shards[i].addr)
	return owner, slot, err
}

// Use calls do on each primary. While the servers are changing their roles, one may refuse.
func (d *Deployment) Use(ctx context.Context, do func(*Server) error) error {
	unsettled := d.unsettled.Load()
	primaries, err := d.primaries(ctx)
	for _, s := range primaries {
		if failure := do(s); !unsettled || !isReply(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func isReply(err error) bool {
	_, is := errors.AsType[redis.Error](err)
	return is
}

// Ping returns once each server with data has answered. It deletes a key, which must not exist.
func (d *Deployment) Ping(ctx context.Context, key string) error {
	d.mu.Lock()
	watched := d.watched
	d.mu.Unlock()
	for _, s := range watched {
		// A sentinel closes the connections of a server that it promotes.
		if err := s.Client.Del(ctx, key).Err(); err != nil && !isReply(err) && !d.elected.Load() {
			return err
		}
	}
	return nil
}

// Release gives the deployment up. From one of the user's it removes keys, and nothing else.
func (d *Deployment) Release(ctx context.Context, keys Keys) error {
	if d.supply == nil {
		return d.Use(ctx, func(s *Server) error { return s.Delete(ctx, keys) })
	}
	if d.unsettled.Load() || d.empty(ctx) != nil || d.elected.Swap(false) && d.awaitSentinels(ctx) != nil {
		d.close()
	} else {
		d.supply.keep(d)
	}
	return nil
}

// empty leaves every server with no keys and no scripts, and every replica up to date.
func (d *Deployment) empty(ctx context.Context) (err error) {
	d.replicate(Replication{Standing: true})
	for _, m := range d.members {
		err = errors.Join(err, m.Client.ScriptFlush(ctx).Err())
	}
	return errors.Join(err, d.Use(ctx, func(s *Server) error { return errors.Join(s.empty(ctx), s.awaitReplica(ctx)) }))
}

func (d *Deployment) replicate(replication Replication) {
	d.replication = replication
	for _, m := range d.members {
		if m.gate != nil {
			m.gate.pace.Store(replication.pace())
		}
	}
}

func (d *Deployment) close() {
	for _, s := range d.servers {
		s.Close()
	}
	for _, m := range d.members {
		if m.gate != nil {
			m.gate.close()
		}
		if m.bus != nil {
			_ = m.bus.Close()
		}
	}
	if d.dir != "" {
		_ = os.RemoveAll(d.dir)
	}
}
