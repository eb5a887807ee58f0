// Package sim is the simulated engine: unmodified strategies and go-redis
// clients, on an in-memory network, in the virtual time of a synctest bubble.
package sim

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"errors"
	globalrand "math/rand"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/workload"
)

// Recording is what one run leaves behind.
type Recording struct {
	History *history.History
	// Placements are the points at which a further fault could strike, if traced.
	Placements []fault.Placement
	// Leak says where the strategy left goroutines running, if it did.
	Leak string
}

// Simulator makes runs in this process, one at a time. It takes over the
// process's global random sources, so the process must do nothing else.
type Simulator struct {
	t      *testing.T
	nodes  []*simredis.Node
	tokens tokenSource
	events int
	leaks  map[string]string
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

// Run makes one run. The same setup gives the same history. An error says why
// the run froze, after which the process cannot make another.
func (s *Simulator) Run(setup *workload.Setup, trace bool) (Recording, error) {
	s.seed(setup.Seed)
	w := &world{
		setup: setup, servers: map[workload.ServerID]*server{}, details: map[detailKey]*history.Detail{},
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
		synctest.Test(s.t, func(*testing.T) { w.play(trace, s.events, &recording) })
	}()
	if reason := watch(done); reason != "" {
		return Recording{}, errors.New(reason)
	}
	s.events = len(recording.History.Events)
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
	scenario := w.setup.Scenario
	count := 1 + scenario.LockNodes(w.setup.Strategy)
	for len(s.nodes) < count {
		s.nodes = append(s.nodes, simredis.NewNode(w))
	}
	w.nodes = s.nodes[:count]
	replicate := slices.ContainsFunc(scenario.Faults, func(f workload.Fault) bool { return f.Do == workload.Failover })
	for id, node := range w.nodes {
		node.Reset(w)
		node.Replicate = replicate && workload.NodeID(id) != workload.StoreNode
	}
	store := w.nodes[workload.StoreNode]
	for _, item := range w.setup.Items {
		store.Set(workload.StockKey(item), strconv.Itoa(int(scenario.Stock)))
	}
	store.Changes = nil
	w.maxEvents = w.setup.MaxEvents()
}

func (w *world) play(trace bool, expectedEvents int, into *Recording) {
	ctx, cancel := context.WithCancel(context.Background())
	w.ctx, w.start, w.kick = ctx, time.Now(), make(chan struct{}, 1)
	w.director = director.New(w.setup, w)
	w.director.History.Simulated = true
	w.director.History.Events = make([]history.Event, 0, min(expectedEvents+expectedEvents/8, 1<<16))
	if trace {
		w.director.Plan.Trace()
	}
	w.watchesWire = w.director.Plan.WatchesWire()

	w.mu.Lock()
	w.director.Begin()
	w.loop()
	into.History, into.Placements = w.director.History, w.director.Plan.Placements()
	cancel()
	w.release()
	w.mu.Unlock()

	w.closeClients()
	// A goroutine that ends at its next tick is not a leak.
	time.Sleep(time.Duration(w.setup.Scenario.Bound))
}

// release lets every goroutine that the run holds go, with its I/O failing.
func (w *world) release() {
	for _, s := range w.lives {
		for waiter := range s.blocked {
			notify(waiter.wake)
		}
		for c := range s.conns {
			c.closed = true
			notify(c.wake)
		}
	}
}

func (w *world) closeClients() {
	synctest.Wait()
	contended := false
	for _, s := range w.lives {
		for _, client := range s.clients {
			stats := client.PoolStats()
			contended = contended || stats.WaitCount+stats.Timeouts > 0
			_ = client.Close()
		}
	}
	synctest.Wait()
	if contended {
		// go-redis keeps the timers of a contended pool in a sync.Pool, and their
		// use in another bubble is fatal. Two collections empty it.
		runtime.GC()
		runtime.GC()
	}
}
