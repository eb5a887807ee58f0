// Package app is an application server: workers that share a locker and sell from
// the stock, as the threads of a service do. Both engines run it.
package app

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/store"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Host is what an engine does for the workers of a server. Any of its methods
// may block for as long as the server is paused.
type Host interface {
	// Now is the time on the history's clock.
	Now() time.Duration
	// Record adds an event of w to the history, and sets its time.
	Record(w *Worker, e history.Event)
	// Reach lets faults strike at a worker's step, and returns any slow work to do there.
	Reach(pt plan.Point) time.Duration
	// Sleep waits for d, or until ctx ends.
	Sleep(ctx context.Context, w *Worker, d time.Duration)
	// OnClose registers a function to call when the server ends.
	OnClose(func())
}

// Server is an application server.
type Server struct {
	*run.Setup
	// Workers serve the buyers. Prober uses the same locker once they have finished.
	Workers []*Worker
	Prober  *Worker

	host    Host
	store   store.Client
	clients []io.Closer
	locker  strategies.Locker
	deduct  strategies.Deduct
	backoff strategies.Backoff
	// asked holds the items that buyers have asked this server for.
	asked sync.Map
}

// NewServer builds a server, and calls the strategy's NewLocker. endpoints is indexed by
// workload.NodeID, and the Dial of the last one reaches every lock node.
func NewServer(setup *run.Setup, id workload.ServerID, host Host, endpoints []wire.Endpoint) *Server {
	scenario := setup.Scenario
	s := &Server{
		Setup: setup, host: host, store: store.Connect(setup, endpoints[workload.StoreNode]),
		deduct: setup.Strategy.Deduct, backoff: strategies.Backoff(scenario.Retry),
	}
	if s.deduct == nil {
		s.deduct = strategies.GetSet
	}
	for number := 1; number <= int(scenario.Workers) && id != run.Newcomer; number++ {
		s.Workers = append(s.Workers, newWorker(s, workload.WorkerID{Server: id, Number: number}))
	}
	s.Prober = newWorker(s, setup.Prober(id))
	if setup.Strategy.NewLocker == nil {
		return s
	}
	config := strategies.Config{
		Topology: setup.Topology(), Dial: endpoints[len(endpoints)-1].Dial, OnClose: host.OnClose, Backoff: s.backoff,
		TTL: time.Duration(scenario.TTL).Truncate(time.Millisecond), Timeout: time.Duration(scenario.Timeout),
	}
	for _, node := range endpoints[workload.StoreNode+1:] {
		s.connect(node, &config)
	}
	s.locker = setup.Strategy.NewLocker(config)
	return s
}

// connect adds a lock node to what the strategy is given.
func (s *Server) connect(node wire.Endpoint, config *strategies.Config) {
	var client *redis.Client
	switch {
	case s.IsSQL(node.Node):
		config.DB = node.Pool
		return
	case config.Topology == strategies.Sentinel:
		client, config.Masters = wire.NewFailoverClient(node, s.Scenario), append(config.Masters, node.Master)
	case config.Topology == strategies.Cluster:
		cluster := wire.NewClusterClient(node, s.Scenario)
		client = wire.Forwarding(cluster, node, s.Scenario)
		config.Clusters, s.clients = append(config.Clusters, cluster), append(s.clients, cluster)
	default:
		client = wire.NewClient(node, s.Scenario)
	}
	config.Addrs, config.Nodes, s.clients = append(config.Addrs, node.Addrs[0]), append(config.Nodes, client), append(s.clients, client)
}

// Close closes the clients that lockbench made for the server.
func (s *Server) Close() {
	s.store.Close()
	for _, client := range s.clients {
		_ = client.Close()
	}
}
