package clients_test

import (
	"context"
	"slices"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/examples/clients"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

var (
	registry  = append(strategies.Builtin(), clients.Strategies()...)
	simulator engine.Engine
)

func TestMain(m *testing.M) {
	sim.ServeIfChild(registry)
	simulator = sim.NewPool(sim.Program{})
	defer simulator.Close()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func matrix(name string, runs int, scenarios []string) *suite.Matrix {
	return &suite.Matrix{
		Strategies: []strategies.Strategy{must(registry.Find(name))}, Variants: must(suite.LoadVariants(scenarios, nil)),
		Seed: 1, Runs: runs, Replay: suite.CommandLine("lockbench"),
	}
}

func compare(t *testing.T, got, want *results.Results) {
	t.Helper()
	for i := range want.Cells {
		for _, property := range checker.Properties {
			if g, w := got.Cells[i].Properties.Of(property), want.Cells[i].Properties.Of(property); g.Verdict != w.Verdict {
				t.Errorf("%s: %s is %s, want %s: %s%v", got.Cells[i].Label(), property, g.Verdict, w.Verdict, g.Reason, g.Witness)
			}
		}
	}
}

// The token lock is token-lua, whose verdicts are held to theory in the main module.
func TestEachClientGetsTheVerdictsOfTokenLua(t *testing.T) {
	fixed := slices.DeleteFunc(slices.Clone(workload.Builtin), func(name string) bool { return name == "chaos" })
	// In chaos the seed decides, so it takes many to see all that can break.
	for runs, scenarios := range map[int][]string{2: fixed, 40: {"chaos"}} {
		want := must(matrix("token-lua", runs, scenarios).Run(t.Context(), simulator))
		for name := range clients.Clients {
			compare(t, must(matrix(name, runs, scenarios).Run(t.Context(), simulator)), want)
		}
	}
}

// recorder notes the faults that hit in the runs of an engine, with the steps that they struck.
type recorder struct {
	engine.Engine
	hits chan string
}

func (r recorder) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	job.KeepHistory = true
	outcome, err := r.Engine.Run(ctx, job)
	for _, e := range outcome.History.Events.Of(history.Fault) {
		if e.Type == history.Info {
			r.hits <- e.Info().Name + " at " + e.Info().Step
		}
	}
	return outcome, err
}

func hunt(t *testing.T, name string) (cell results.Cell, hits []string) {
	r := recorder{simulator, make(chan string, 100_000)}
	s := &search.Search{Strategies: []strategies.Strategy{must(registry.Find(name))}, Seed: 1, Budget: 2000, First: true, Replay: suite.CommandLine("lockbench")}
	cell = must(s.Run(t.Context(), r)).Cells[0]
	close(r.hits)
	for hit := range r.hits {
		hits = append(hits, hit)
	}
	return cell, slices.Compact(slices.Sorted(slices.Values(hits)))
}

func TestASearchStrikesEachClientAlikeAndConvictsOnlyTheBareDelete(t *testing.T) {
	_, want := hunt(t, "token-lua")
	for name := range clients.Clients {
		if cell, hits := hunt(t, name); cell.Verdict() != checker.Held || !slices.Equal(hits, want) {
			t.Errorf("%s is %s after the faults\n%q\nwant held after\n%q", name, cell.Verdict(), hits, want)
		}
		if cell, _ := hunt(t, name+"-bare-del"); cell.Properties.Of(checker.Lease).Verdict != checker.Broken {
			t.Errorf("%s with a bare DEL breaks %v, want lease", name, cell.With(checker.Broken))
		}
	}
}
