// Package sim is the simulated engine: unmodified strategies and Redis
// clients, on an in-memory network, in the virtual time of a synctest bubble.
package sim

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	globalrand "math/rand"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Recording is what one run leaves behind.
type Recording struct {
	History *history.History
	// Placements are the points at which a further fault could strike, if traced.
	Placements []plan.Placement
	// Leak says where the strategy left goroutines running, if it did.
	Leak string
}

// Simulator makes runs in this process, one at a time. It takes over the
// process's global random sources, so the process must do nothing else.
type Simulator struct {
	t      *testing.T
	nodes  []*simredis.Node
	addrs  []string
	tokens tokenSource
	leaks  map[string]string
	// frozen says that a run never ended, after which the process cannot make another.
	frozen, emptyPools bool
}

// NewSimulator needs a test, because only a test can start a bubble.
func NewSimulator(t *testing.T) *Simulator {
	// go-redis and the strategies draw their back-off from math/rand's global source.
	_ = os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",randseednop=0") //nolint:usetesting // t may be a parallel test.
	logging.Disable()
	raiseStackSize()
	s := &Simulator{t: t, leaks: map[string]string{}}
	cryptorand.Reader = &s.tokens
	return s
}

// tokenSource stands in for crypto/rand, so that locks get the same tokens each time.
type tokenSource struct {
	mu     sync.Mutex
	stream rand.ChaCha8
}

func (s *tokenSource) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream.Read(p)
}

func (s *Simulator) seed(seed int64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	s.tokens.stream.Seed(key)
	globalrand.Seed(seed) //nolint:staticcheck // The libraries under test use the global source.
}

// Run makes one run. The same setup gives the same history. The error is an
// *UnfitError, or says why the run froze.
func (s *Simulator) Run(setup *run.Setup, trace bool) (Recording, error) {
	if s.emptyPools {
		emptyPools()
	}
	s.seed(setup.Seed)
	w := &world{
		setup: setup, servers: map[workload.ServerID]*server{},
		random: rand.New(rand.NewPCG(uint64(setup.Seed), 0x1a7e)),
	}
	s.prepareNodes(w)
	var recording Recording
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			// A bubble that ends with blocked goroutines panics.
			if problem := recover(); problem != nil && recording.History == nil {
				panic(problem)
			} else if problem != nil {
				recording.Leak = s.leak(setup.Strategy.Name)
			}
		}()
		synctest.Test(s.t, func(*testing.T) { w.play(trace, &recording) })
	}()
	if err := watch(done); err != nil {
		s.frozen = true
		return Recording{}, err
	} else if w.unfit != "" {
		return Recording{}, &UnfitError{Reason: w.unfit}
	}
	return recording, nil
}

// leak describes a strategy's leak once, since that takes a dump of every goroutine.
func (s *Simulator) leak(strategy string) string {
	if s.leaks[strategy] == "" {
		s.leaks[strategy] = describeLeak()
	}
	return s.leaks[strategy]
}

func (s *Simulator) prepareNodes(w *world) {
	count := 1 + w.setup.LockNodes()
	for len(s.nodes) < count {
		s.addrs = append(s.addrs, address(workload.NodeID(len(s.nodes))).String())
		s.nodes = append(s.nodes, simredis.NewNode(w))
	}
	w.nodes, w.addrs = s.nodes[:count], s.addrs[:count]
	replicate := slices.ContainsFunc(w.setup.Scenario.Faults, func(f workload.Fault) bool { return f.Lag != "" })
	for id, node := range w.nodes {
		node.Reset(w)
		node.Replicate = replicate && workload.NodeID(id) != workload.StoreNode
		if scenario := w.setup.Scenario; w.setup.TopologyAt(workload.NodeID(id)) == strategies.Replica {
			node.Replica = &simredis.Replica{Answers: time.Duration(scenario.Lag + scenario.Latency)}
		}
	}
}

func (w *world) play(trace bool, into *Recording) {
	ctx, cancel := context.WithCancel(context.Background())
	w.ctx, w.start, w.kick = ctx, time.Now(), make(chan struct{}, 1)
	w.director = director.New(w.setup, w)
	w.director.History.Simulated = true
	if trace {
		w.director.Plan.Trace()
	}
	w.watchesWire = w.director.Plan.WatchesWire()

	w.mu.Lock()
	if err := w.director.Seed(ctx); err != nil {
		w.director.Abort(err.Error())
	}
	w.nodes[workload.StoreNode].Changes = nil
	w.director.Begin()
	w.loop()
	into.History, into.Placements = w.director.History, w.director.Plan.Placements()
	cancel()
	w.release()
	w.mu.Unlock()

	// The clients close once the workers have stopped using them.
	synctest.Wait()
	for _, s := range w.processes {
		for _, closer := range s.closers {
			go closer()
		}
	}
	// A goroutine that ends at its next tick is not a leak.
	time.Sleep(time.Duration(w.setup.Scenario.Bound))
}

// release lets every goroutine that the run holds go, with its I/O failing.
func (w *world) release() {
	for _, s := range w.processes {
		for waiter := range s.blocked {
			notify(waiter.wake)
		}
		for c := range s.conns {
			c.closed = true
			notify(c.wake)
		}
	}
}
