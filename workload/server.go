package workload

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/strategies"
)

// Host is what an engine does for the workers of a server. Any of its methods
// may block for as long as the server is paused.
type Host interface {
	// Now is the time on the history's clock.
	Now() time.Duration
	// Record adds an event of w to the history, and sets its time.
	Record(w *Worker, e history.Event)
	// Reach lets faults strike at a step, and returns any slow work to do there.
	Reach(r *Request, step Step) time.Duration
	// Sleep waits for d, or until ctx ends.
	Sleep(ctx context.Context, w *Worker, d time.Duration)
}

// Setup is what all the servers of one run have in common.
type Setup struct {
	Scenario *Scenario
	Strategy strategies.Strategy
	Seed     int64
	// Items is Scenario.Items.
	Items []string
	// Prefix goes before every Redis key.
	Prefix string
	// Drift is taken off every promise, for clocks that may not agree.
	Drift time.Duration
}

// MaxEvents is the size of history at which an engine gives a run up.
func (s *Setup) MaxEvents() int {
	return 2_000_000 + 100*(1+s.Scenario.LockNodes(s.Strategy))*int(s.Scenario.Requests)
}

// Server is an application server. Its workers share its clients and its locker.
type Server struct {
	*Setup
	Workers []*Worker

	host    Host
	store   *redis.Client
	locker  strategies.Locker
	deduct  strategies.Deduct
	backoff strategies.Backoff
}

// NewServer builds a server on a client for each node, indexed by NodeID.
func NewServer(setup *Setup, id ServerID, host Host, clients []*redis.Client) *Server {
	s := &Server{
		Setup: setup, host: host, store: clients[StoreNode],
		deduct: setup.Strategy.Deduct, backoff: strategies.Backoff(setup.Scenario.Retry),
	}
	if s.deduct == nil {
		s.deduct = strategies.GetSet
	}
	workers := int(setup.Scenario.Workers)
	if id == ProbeServer {
		workers = 1
	}
	for number := 1; number <= workers; number++ {
		s.Workers = append(s.Workers, newWorker(s, WorkerID{id, number}))
	}
	if setup.Strategy.NewLocker != nil {
		ttl := time.Duration(setup.Scenario.TTL).Truncate(time.Millisecond)
		s.locker = setup.Strategy.NewLocker(strategies.Config{Nodes: clients[StoreNode+1:], TTL: ttl, Backoff: s.backoff})
	}
	return s
}
