package live

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

func (r *run) takeNodes() error {
	r.nodes = make([]*node.Node, 1+r.setup.Scenario.LockNodes(r.setup.Strategy))
	var group errgroup.Group
	for id := range r.nodes {
		group.Go(func() (err error) {
			r.nodes[id], err = r.takeNode(workload.NodeID(id))
			return err
		})
	}
	return group.Wait()
}

func (r *run) takeNode(id workload.NodeID) (*node.Node, error) {
	supply, scenario := r.engine.supply, r.setup.Scenario
	switch given := len(r.engine.options.URLs); {
	case given >= len(r.nodes):
		return supply.Borrow(r.ctx, int(id)), nil
	case given > 0:
		// With no server to spare, the first lock node is the store too.
		return supply.Borrow(r.ctx, max(0, int(id)-1)), nil
	case id == workload.StoreNode:
		return supply.Node(r.ctx, node.NoReplica)
	}
	n, err := supply.Node(r.ctx, replicaLag(scenario))
	if err == nil && slices.ContainsFunc(scenario.Faults, func(f workload.Fault) bool { return f.Do == workload.Restart }) {
		err = n.PrepareRestart(r.ctx)
	}
	return n, err
}

// lacksCommands says why the servers are too old for the strategy, if they are.
func (r *run) lacksCommands() (reason string, err error) {
	needs := r.setup.Strategy.NeedsOneOf
	if len(needs) == 0 {
		return "", nil
	}
	// A strategy with no lock node can only mean the store.
	for _, n := range r.nodes[min(1, len(r.nodes)-1):] {
		var known bool
		if err := n.Use(func(s *node.Server) (err error) { known, err = s.KnowsOneOf(r.ctx, needs); return err }); err != nil {
			return "", fmt.Errorf("cannot ask the server for %s: %w", words.List("or", needs...), err)
		} else if !known {
			return "the strategy needs " + words.List("or", needs...) + ", which " + r.engine.supply.Version + " lacks", nil
		}
	}
	return "", nil
}

func (r *run) stockKeys() []string {
	keys := make([]string, len(r.setup.Items))
	for i, item := range r.setup.Items {
		keys[i] = r.setup.Prefix + workload.StockKey(item)
	}
	return keys
}

func (r *run) stock() error {
	return r.nodes[workload.StoreNode].Use(func(s *node.Server) error {
		pipe := s.Client.Pipeline()
		for _, key := range r.stockKeys() {
			pipe.Set(r.ctx, key, strconv.Itoa(int(r.setup.Scenario.Stock)), 0)
		}
		_, err := pipe.Exec(r.ctx)
		return err
	})
}

// StrikeNode implements director.Stage.
func (r *run) StrikeNode(id workload.NodeID, do workload.Action, item string, size time.Duration) {
	n, keys := r.nodes[id], node.Keys{Prefix: r.setup.Prefix}
	// The node may be the store as well.
	keys.Only = func(key string) bool { return !strings.Contains(key, r.setup.Prefix+workload.StockKey("")) }
	emulate := func(how string, change func(*node.Server) error) {
		r.note(string(do) + " was emulated: " + how)
		if err := n.Use(change); err != nil {
			r.abort("cannot emulate %s on %s: %v", do, id, err)
		}
	}
	remove := func(s *node.Server) error { return s.Delete(r.ctx, keys) }
	switch {
	case do == workload.Failover:
		n.Failover(r.ctx, size)
	case do == workload.ClockJump:
		emulate("the TTLs of the lock's keys were shortened", func(s *node.Server) error { return s.Age(r.ctx, keys, size) })
	case do == workload.Evict:
		keys.Only = func(key string) bool { return strings.HasSuffix(key, workload.LockKey(item)) }
		emulate("the lock's key was deleted", remove)
	case len(r.engine.options.URLs) == 0:
		n.Restart(r.ctx)
	default:
		for _, l := range r.lives {
			l.proxies[id].Drop()
		}
		emulate("the lock's keys were deleted and its connections closed", remove)
	}
}

// Audit implements director.Stage.
func (r *run) Audit() ([]int64, error) {
	keys := r.stockKeys()
	stock := make([]int64, len(keys))
	err := r.nodes[workload.StoreNode].Use(func(s *node.Server) error {
		pipe, reads := s.Client.Pipeline(), make([]*redis.StringCmd, len(keys))
		for i, key := range keys {
			reads[i] = pipe.Get(r.ctx, key)
		}
		_, _ = pipe.Exec(r.ctx) // Each read has its own error.
		for i, read := range reads {
			var err error
			if stock[i], err = read.Int64(); err != nil {
				return fmt.Errorf("%s: %s", workload.StockKey(r.setup.Items[i]), r.engine.censor.Replace(err.Error()))
			}
		}
		return nil
	})
	return stock, err
}
