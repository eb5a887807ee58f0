package live

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

func (r *runner) takeNodes() error {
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

func (r *runner) takeNode(id workload.NodeID) (*node.Node, error) {
	supply, scenario := r.engine.supply, r.setup.Scenario
	switch given := len(r.engine.options.URLs); {
	case given >= len(r.nodes):
		return supply.Borrow(r.ctx, int(id)), nil
	case given > 0:
		// With no server to spare, the first lock node is the store too.
		return supply.Borrow(r.ctx, max(0, int(id)-1)), nil
	case r.shares(id):
		return r.warm.node(r.ctx, id)
	case id == workload.StoreNode:
		return supply.Node(r.ctx, node.NoReplica)
	}
	n, err := supply.Node(r.ctx, replicaLag(scenario))
	if err == nil && restarts(scenario) {
		err = n.PrepareRestart(r.ctx)
	}
	return n, err
}

func restarts(scenario *workload.Scenario) bool {
	return slices.ContainsFunc(scenario.Faults, func(f workload.Fault) bool { return string(f.Do) == fault.Restart.Name })
}

// shares reports that other runs use a node of our own too. Warm runs share each node that no fault kills.
func (r *runner) shares(id workload.NodeID) bool {
	scenario := r.setup.Scenario
	return r.warm != nil && len(r.engine.options.URLs) == 0 &&
		(id == workload.StoreNode || !restarts(scenario) && replicaLag(scenario) == node.NoReplica)
}

func (r *runner) releaseNode(ctx context.Context, id workload.NodeID) error {
	keys := node.Keys{Prefix: r.setup.Prefix}
	if r.shares(id) {
		return r.nodes[id].Use(func(s *node.Server) error { return s.Delete(ctx, keys) })
	}
	return r.nodes[id].Release(ctx, keys)
}

// lacksCommands says why the servers are too old for the strategy, if they are.
func (r *runner) lacksCommands() (reason string, err error) {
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

// DialStore implements director.Stage.
func (r *runner) DialStore(ctx context.Context) (conn net.Conn, err error) {
	err = r.nodes[workload.StoreNode].Use(func(s *node.Server) (err error) {
		conn, err = s.DialAsHarness(ctx)
		return err
	})
	return conn, err
}

// Node implements director.Stage.
func (r *runner) Node(id workload.NodeID) fault.Node { return nodeVictim{r, id} }

type nodeVictim struct {
	*runner
	id workload.NodeID
}

func (v nodeVictim) Restart() {
	if len(v.engine.options.URLs) == 0 {
		v.nodes[v.id].Restart(v.ctx)
	} else {
		v.emulate(fault.Restart, "the lock's keys were deleted and its connections closed", func(s *node.Server) error {
			return s.Delete(v.ctx, v.lockKeys())
		})
	}
	v.director.Link.Disconnect(v.id)
}

func (v nodeVictim) Failover(lag time.Duration) {
	v.nodes[v.id].Failover(v.ctx, lag)
	v.director.Link.Disconnect(v.id)
}

func (v nodeVictim) JumpClock(by time.Duration) {
	v.emulate(fault.ClockJump, "the TTLs of the lock's keys were shortened", func(s *node.Server) error { return s.Age(v.ctx, v.lockKeys(), by) })
}

func (v nodeVictim) Evict(match func(key string) bool) (found bool) {
	keys := v.lockKeys()
	keys.Only = func(key string) bool {
		found = found || match(key)
		return match(key)
	}
	v.emulate(fault.Evict, "the lock's key was deleted", func(s *node.Server) error { return s.Delete(v.ctx, keys) })
	return found
}

// lockKeys selects the run's keys but for the stock, since the node may be the store as well.
func (r *runner) lockKeys() node.Keys {
	return node.Keys{
		Prefix: r.setup.Prefix,
		Only:   func(key string) bool { return !strings.Contains(key, r.setup.StockKey("")) },
	}
}

// emulate brings about what a fault would, where the fault itself cannot be made.
func (v nodeVictim) emulate(kind *fault.Kind, how string, change func(*node.Server) error) {
	v.note(kind.Name + " was emulated: " + how)
	if err := v.nodes[v.id].Use(change); err != nil {
		v.abort("cannot emulate %s on %s: %v", kind.Name, v.id, err)
	}
}
