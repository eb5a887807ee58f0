package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/store"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// takeNodes fills r.nodes, r.deployments and r.database.
func (r *runner) takeNodes() error {
	r.nodes, r.deployments = map[int]*node.Node{}, map[int]*node.Deployment{}
	var (
		group errgroup.Group
		mu    sync.Mutex
	)
	if r.setup.IsSQL(workload.StoreNode) {
		group.Go(r.takeDatabase)
	}
	for id := range 1 + r.setup.LockNodes() {
		group.Go(func() error {
			n, d, err := r.takeNode(workload.NodeID(id))
			mu.Lock()
			defer mu.Unlock()
			if n != nil {
				r.nodes[id] = n
			} else if d != nil {
				r.deployments[id] = d
			}
			return err
		})
	}
	return group.Wait()
}

// takeNode returns neither a node nor a deployment for PostgreSQL.
func (r *runner) takeNode(id workload.NodeID) (n *node.Node, d *node.Deployment, err error) {
	supply, topology, theirs := r.engine.supply, r.setup.TopologyAt(id), len(r.engine.options.URLs) > 0
	switch {
	case r.setup.IsSQL(id):
	case theirs:
		given := r.engine.theirs(r.setup, id)
		if d = given.Deployment; d == nil {
			n = given.Node(r.ctx)
		} else if id == workload.StoreNode {
			r.stockServer, _, err = d.Owner(r.ctx, r.setup.StockKey(""))
		}
	case topology.Elects():
		d, err = supply.Deployment(r.ctx, topology, replication(r.setup))
	case r.shares(id):
		n, err = r.warm.node(r.ctx, id)
	case id == workload.StoreNode:
		n, err = supply.Node(r.ctx, node.NoReplica)
	default:
		if n, err = supply.Node(r.ctx, replication(r.setup)); err == nil && has(r.setup.Scenario, fault.Restart) {
			err = n.PrepareRestart(r.ctx)
		}
	}
	return n, d, err
}

// shares reports that other runs use a node of our own too. Warm runs share each single server that no fault kills.
func (r *runner) shares(id workload.NodeID) bool {
	return r.warm != nil && len(r.engine.options.URLs) == 0 &&
		(id == workload.StoreNode || !has(r.setup.Scenario, fault.Restart) && replication(r.setup) == node.NoReplica)
}

// releaseNodes removes what the run has left on its nodes.
func (r *runner) releaseNodes(ctx context.Context) (failure error) {
	keys := node.Keys{Prefix: r.setup.Prefix}
	check := func(id int, err error) {
		if err != nil {
			failure = fmt.Errorf("cannot remove the keys %s* from %s: %w", keys.Prefix, workload.NodeID(id), err)
		}
	}
	for id, n := range r.nodes {
		if r.shares(workload.NodeID(id)) {
			check(id, n.Use(func(s *node.Server) error { return s.Delete(ctx, keys) }))
		} else {
			check(id, n.Release(ctx, keys))
		}
	}
	for id, d := range r.deployments {
		check(id, d.Release(ctx, keys))
	}
	if r.database != nil {
		if err := r.database.DropSchema(ctx, r.setup.Schema()); err != nil {
			failure = errors.Join(failure, fmt.Errorf("cannot drop the schema %s: %w", r.setup.Schema(), err))
		}
	}
	return failure
}

// use calls do on each primary that serves as a Redis node.
func (r *runner) use(id workload.NodeID, do func(*node.Server) error) error {
	if id == workload.StoreNode && r.stockServer != nil {
		return do(r.stockServer)
	} else if d := r.deployments[int(id)]; d != nil {
		return d.Use(r.ctx, do)
	}
	return r.nodes[int(id)].Use(do)
}

// lacksCommands says why the servers are too old for the strategy, if they are.
func (r *runner) lacksCommands() (reason string, err error) {
	needs, last := r.setup.Strategy.NeedsOneOf, workload.NodeID(r.setup.LockNodes())
	// A strategy with no lock node can only mean the store.
	for id := min(1, last); id <= last && len(needs) > 0 && !r.setup.IsSQL(id); id++ {
		var known bool
		if err := r.use(id, func(s *node.Server) (err error) { known, err = s.KnowsOneOf(r.ctx, needs); return err }); err != nil {
			return "", fmt.Errorf("cannot ask the server for %s: %w", words.List("or", needs...), err)
		} else if !known {
			return "the strategy needs " + words.List("or", needs...) + ", which " + r.engine.supply.Version + " lacks", nil
		}
	}
	return "", nil
}

// Store implements director.Stage.
func (r *runner) Store() store.Store {
	if r.setup.Scenario.Store == strategies.Postgres {
		return store.Postgres(r.setup, r.database.Pool)
	}
	return store.Redis(r.setup, func(ctx context.Context) (conn net.Conn, err error) {
		err = r.use(workload.StoreNode, func(s *node.Server) (err error) {
			conn, err = s.DialAsHarness(ctx)
			return err
		})
		return conn, err
	})
}
