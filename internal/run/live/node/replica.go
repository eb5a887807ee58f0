package node

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Replication is what a run needs of a primary's replica.
type Replication struct {
	// Standing says that the replica is part of the topology, and not only there to be
	// promoted. A write then reaches it after Lag, if a WAIT asks for that.
	Standing bool
	Lag      time.Duration
	// Failovers is the most that may strike, and Loses the longest time of writes that one may lose.
	Failovers int
	Loses     time.Duration
}

// NoReplica is the Replication of a server that stands alone.
var NoReplica Replication

// pace keeps the replica far enough behind for any failover that is still to come.
func (r Replication) pace() *pace {
	p := &pace{lag: r.Lag, heedsWait: r.Standing}
	if r.Failovers > 0 {
		p.hold = r.Loses
	}
	return p
}

// replica is a real replica that reaches its primary through a gate of its own.
type replica struct {
	*Server
	gate *gate
}

// follow makes a server the replica of the one that a term has, or will have.
func follow(ctx context.Context, server *Server, t *term) (*replica, error) {
	g, err := newGate()
	if err != nil {
		return nil, err
	}
	go g.serve(func() (net.Conn, error) {
		if <-t.serving; t.err != nil {
			return nil, t.err
		}
		return t.server.Dial(context.WithoutCancel(ctx))
	})
	if err := server.replicate(ctx, g.Addr().String()); err != nil {
		g.close()
		return nil, err
	}
	return &replica{server, g}, nil
}

func (s *Server) replicate(ctx context.Context, primary string) error {
	host, port, _ := net.SplitHostPort(primary)
	return s.Client.Do(ctx, "replicaof", host, port).Err()
}

// awaitReplica waits until a primary's stream flows, which is some time after its replica has connected.
func (s *Server) awaitReplica(ctx context.Context) error {
	tries := 0
	return poll(ctx, "the replica did not catch up", func() (bool, error) {
		tries++ // In a cluster, another key may lie in one of the server's slots.
		key, confirmed := "lockbench:"+strconv.Itoa(tries), redis.NewIntCmd(ctx, "wait", 1, 100)
		commands, _ := s.Client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			pipe.Set(ctx, key, "", 0)
			pipe.Del(ctx, key)
			return pipe.Process(ctx, confirmed)
		})
		return commands[0].Err() == nil && confirmed.Val() > 0, nil
	})
}

// says reports whether the server's INFO about replication holds a text.
func (s *Server) says(ctx context.Context, text string) (bool, error) {
	info, err := s.Client.Info(ctx, "replication").Result()
	return strings.Contains(info, text), err
}

// promote makes a replica a primary, once it has read all that its shut gate let through.
func (r *replica) promote(ctx context.Context) error {
	err := poll(ctx, "the replica did not notice that its primary had gone", func() (bool, error) {
		return r.says(ctx, "master_link_status:down")
	})
	return errors.Join(err, r.Client.Do(ctx, "replicaof", "no", "one").Err())
}

func (r *replica) close() {
	r.gate.close()
	r.Close()
}
