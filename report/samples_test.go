package report_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

func TestMain(m *testing.M) {
	sim.ServeIfChild(strategies.Builtin())
	os.Exit(m.Run())
}

// sample makes results on the simulator. It panics, since it runs outside any one test.
type sample struct {
	command, strategies, scenarios string
	vary, settings                 []string
	runs                           int
	shard                          *results.Shard
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s sample) make() *results.Results {
	m := &suite.Matrix{Command: s.command, Seed: 1, Runs: cmp.Or(s.runs, 2), Shard: s.shard, Tell: engine.TellIfBroken, Replay: suite.CommandLine("lockbench")}
	if s.command == "replay" {
		m.Runs, m.Tell = 1, engine.TellAlways
	}
	for name := range strings.FieldsSeq(s.strategies) {
		m.Strategies = append(m.Strategies, must(strategies.Builtin().Find(name)))
	}
	var axes []results.Axis
	for _, text := range s.vary {
		axes = append(axes, must(suite.ParseAxis(text)))
	}
	small := []workload.Setting{{Field: "stock", Value: "5"}, {Field: "workers", Value: "1"}}
	if s.settings != nil {
		small = must(workload.ParseSettings(s.settings))
	}
	m.Variants = must(suite.Sweep(strings.Fields(s.scenarios), small, axes))
	pool := sim.NewPool(sim.Program{})
	defer pool.Close()
	return must(m.Run(context.Background(), pool))
}

// cached makes a sample once, and gives each caller a copy of its own.
func cached(s sample) func() *results.Results {
	encoded := sync.OnceValue(func() []byte { return encode(s.make()) })
	return func() *results.Results { return decode(encoded()) }
}

func encode(r *results.Results) []byte { return must(json.Marshal(r)) }

func decode(text []byte) *results.Results { return must(results.Decode(bytes.NewReader(text))) }

var (
	runSample = sample{command: "run", strategies: "none setnx token-lua watchdog fenced atomic", scenarios: "calm crash long-pause tutorial"}
	ttlSample = sample{command: "sweep", strategies: "token-lua fenced", scenarios: "long-pause crash", vary: []string{"ttl=20s,5s,10s,30s"}}

	aRun      = cached(runSample)
	aTTLSweep = cached(ttlSample)
	aReplay   = cached(sample{command: "replay", strategies: "set-nx-ex token-lua watchdog fenced", scenarios: "tutorial"})
	aGrid     = cached(sample{command: "sweep", strategies: "token-lua fenced", scenarios: "worst-pause crash", vary: []string{"ttl=5s,20s", "pause=2s,15s,30s"}})
	aWait     = cached(sample{command: "sweep", strategies: "token-lua", scenarios: "overload", vary: []string{"wait=0,100ms,forever"}})
)

// aBench has made-up figures: each strategy is three times as fast as the next.
func aBench() *results.Results {
	run := aRun()
	r := &results.Results{Format: results.Format, Version: results.Version, Command: "bench", Runs: 2, Strategies: run.Strategies}
	r.Machine = &results.Machine{OS: "linux", Arch: "amd64", Cores: 2, Server: "redis 7.0.15"}
	estimate := func(f float64) results.Estimate {
		return results.Estimate{Median: f, Low: f * 0.9, High: f * 1.2, Samples: []float64{f}}
	}
	speed := 81_000.0
	for _, strategy := range []string{"none", "atomic", "setnx", "token-lua", "watchdog", "fenced"} {
		for _, workers := range []int{1, 4, 16} {
			c := *run.Cell(strategy, "calm")
			c.Engine, c.Simulated, c.Story, c.Params = "live", false, nil, []results.Param{{Field: "workers", Value: strconv.Itoa(workers)}}
			each := 1e9 / speed * float64(workers)
			c.Bench = &results.Bench{
				Workers: workers, Duration: 200 * time.Millisecond, SalesPerSecond: estimate(speed * (1 + 1/float64(workers)) * 16 / 17),
				RoundTripsPerSale: estimate(c.RoundTripsPerSale()),
				EndToEnd:          results.Percentiles{P50: estimate(each), P99: estimate(5 * each), P999: estimate(20 * each), Max: estimate(40 * each)},
			}
			r.Cells = append(r.Cells, c)
		}
		speed /= 3
	}
	return r
}

var everyKind = map[string]func() *results.Results{
	"run": aRun, "replay": aReplay, "ttl": aTTLSweep, "grid": aGrid, "wait": aWait, "bench": aBench,
}

// withStrategies gives r the named strategies, which take its own strategies' cells in turn.
func withStrategies(r *results.Results, names ...string) *results.Results {
	old, cells, described := r.StrategyNames(), r.Cells, r.Strategies
	r.Cells, r.Strategies = nil, nil
	for i, name := range names {
		from := old[i%len(old)]
		s := described[slices.IndexFunc(described, func(s results.Strategy) bool { return s.Name == from })]
		s.Name = name
		r.Strategies = append(r.Strategies, s)
		for _, c := range cells {
			if c.Strategy == from {
				c.Strategy = name
				r.Cells = append(r.Cells, c)
			}
		}
	}
	return r
}

// renamed replaces a name wherever it appears in r.
func renamed(r *results.Results, from, to string) *results.Results {
	quoted := must(json.Marshal(to))
	return decode(bytes.ReplaceAll(encode(r), []byte(from), quoted[1:len(quoted)-1]))
}

func longNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("our-inventory-service-lock-with-a-watchdog-and-retries-v%d", i)
	}
	return names
}

// withUnknown takes a cell's verdicts away.
func withUnknown(r *results.Results, strategy, scenario string) *results.Results {
	c := r.Cell(strategy, scenario)
	*c = results.FromRun(checker.Uniform(checker.Unknown, "the run hung"), 1)
	c.Strategy, c.Scenario = strategy, scenario
	return r
}
