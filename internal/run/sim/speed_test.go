package sim

import (
	"context"
	"net"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/app"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// withSimulator runs a benchmark under the conditions of a simulator's process.
func withSimulator(b *testing.B, body func(*testing.T, *Simulator)) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent(newSetup(b, "token-lua", "calm").Scenario)))
	ok := testing.RunTests(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{{
		Name: "Bubble", F: func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // RunTests has just set it.
			body(t, NewSimulator(t))
		},
	}})
	if !ok {
		b.Fatal("the run failed")
	}
}

func newSetup(b *testing.B, strategy, scenario string, settings ...workload.Setting) *run.Setup {
	s, err := workload.Load(scenario, settings...)
	if err != nil {
		b.Fatal(err)
	}
	found, err := strategies.Builtin().Find(strategy)
	if err != nil {
		b.Fatal(err)
	}
	return &run.Setup{Scenario: &s, Strategy: found, Items: s.Items()}
}

// meter adds up the commands and the time of one side of a comparison.
type meter struct {
	commands           int
	elapsed, simulated time.Duration
}

func (m *meter) rate() float64 { return float64(m.commands) / m.elapsed.Seconds() }

func (m *meter) simulate(t *testing.T, s *Simulator, setup *run.Setup) {
	setup.Seed++
	start := time.Now()
	recording, err := s.Run(setup, false)
	m.elapsed += time.Since(start)
	if err != nil {
		t.Fatal(err)
	}
	events := &recording.History.Events
	m.simulated += events.Time(events.Len() - 1)
	for range events.Of(history.Command) {
		m.commands++
	}
}

// BenchmarkAgainstMiniredis runs the same workers, strategy and client options
// on the simulator and on stock miniredis, in turns. Only the simulator records
// a history and gives the network a latency.
func BenchmarkAgainstMiniredis(b *testing.B) {
	for _, name := range []string{"token-lua", "redsync", "redislock"} {
		b.Run(name, func(b *testing.B) {
			var ours, stock meter
			setup := newSetup(b, name, "calm")
			withSimulator(b, func(t *testing.T, s *Simulator) {
				for range b.N {
					for range 10 {
						ours.simulate(t, s, setup)
					}
					start := time.Now()
					for range 10 {
						synctest.Test(t, func(*testing.T) { stock.commands += runOnMiniredis(setup) })
					}
					stock.elapsed += time.Since(start)
				}
			})
			b.ReportMetric(ours.rate(), "commands/s")
			b.ReportMetric(stock.rate(), "stock-commands/s")
			b.ReportMetric(ours.rate()/stock.rate(), "x-stock")
		})
	}
}

func BenchmarkLongPause(b *testing.B) {
	var m meter
	setup := newSetup(b, "token-lua", "long-pause")
	withSimulator(b, func(t *testing.T, s *Simulator) {
		for range b.N {
			m.simulate(t, s, setup)
		}
	})
	b.ReportMetric(float64(m.simulated)/float64(m.elapsed), "x-real-time")
}

// BenchmarkScale compares the cost of a command in a large run with the default's.
func BenchmarkScale(b *testing.B) {
	for name, settings := range map[string][]workload.Setting{
		"workers=1000":   {{Field: "servers", Value: "10"}, {Field: "workers", Value: "100"}},
		"keys=10000":     {{Field: "keys", Value: "10000"}, {Field: "stock", Value: "2"}},
		"requests=12000": {{Field: "stock", Value: "10000"}},
	} {
		b.Run(name, func(b *testing.B) {
			var small, large meter
			smallSetup, largeSetup := newSetup(b, "token-lua", "calm"), newSetup(b, "token-lua", "calm", settings...)
			withSimulator(b, func(t *testing.T, s *Simulator) {
				for range b.N {
					for range 50 {
						small.simulate(t, s, smallSetup)
					}
					large.simulate(t, s, largeSetup)
				}
			})
			b.ReportMetric(small.rate()/large.rate(), "x-cost-per-command")
		})
	}
}

type bareHost struct{ start time.Time }

func (h bareHost) Now() time.Duration                                    { return time.Since(h.start) }
func (bareHost) Record(*app.Worker, history.Event)                       {}
func (bareHost) Reach(plan.Point) time.Duration                          { return 0 }
func (bareHost) Sleep(_ context.Context, _ *app.Worker, d time.Duration) { time.Sleep(d) }
func (bareHost) OnClose(func())                                          {}

func runOnMiniredis(setup *run.Setup) (commands int) {
	nodes := make([]*miniredis.Miniredis, 1+setup.Strategy.Nodes)
	for i := range nodes {
		nodes[i] = miniredis.NewMiniRedis()
		nodes[i].ClockTTL(true)
		defer nodes[i].Close()
	}
	_ = nodes[workload.StoreNode].Set(setup.StockKey(setup.Items[0]), "100")
	var (
		counter atomic.Int64
		workers sync.WaitGroup
	)
	for id := range workload.ServerID(setup.Scenario.Servers) {
		endpoints := make([]wire.Endpoint, len(nodes))
		for i, node := range nodes {
			endpoints[i] = wire.Endpoint{
				Addrs: []string{address(workload.NodeID(i)).String()}, Hint: func(*wire.Hint) { counter.Add(1) },
				Dial: func(context.Context, string, string) (net.Conn, error) { return node.Dial() },
			}
		}
		server := app.NewServer(setup, id+1, bareHost{time.Now()}, endpoints)
		defer server.Close()
		for _, worker := range server.Workers {
			workers.Go(func() { worker.Run(context.Background(), 0) })
		}
	}
	workers.Wait()
	return int(counter.Load())
}
