package suite_test

import (
	"slices"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/flawed"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// registry is the catalogue and the flawed locks of the tests.
var registry strategies.Registry = slices.Concat(strategies.Builtin(), flawed.All, variants)

func TestMain(m *testing.M) {
	sim.ServeIfChild(registry)
	m.Run()
}

func newPool(t *testing.T, env ...string) engine.Engine {
	pool := sim.NewPool(sim.Program{Env: env})
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

func find(t *testing.T, names ...string) []strategies.Strategy {
	t.Helper()
	found := make([]strategies.Strategy, len(names))
	for i, name := range names {
		var err error
		if found[i], err = registry.Find(name); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func load(t *testing.T, sources []string, settings ...string) []suite.Variant {
	t.Helper()
	parsed, err := workload.ParseSettings(settings)
	if err != nil {
		t.Fatal(err)
	}
	variants, err := suite.LoadVariants(sources, parsed)
	if err != nil {
		t.Fatal(err)
	}
	return variants
}

func matrix(t *testing.T, names, sources []string, runs int, settings ...string) *suite.Matrix {
	t.Helper()
	return &suite.Matrix{
		Command: "run", Strategies: find(t, names...), Variants: load(t, sources, settings...),
		Seed: 1, Runs: runs, Replay: suite.CommandLine("lockbench"),
	}
}

func run(t *testing.T, m *suite.Matrix) *results.Results {
	t.Helper()
	r, err := m.Run(t.Context(), newPool(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// runCell runs one strategy in one scenario.
func runCell(t *testing.T, strategy, scenario string, runs int, settings ...string) *results.Cell {
	t.Helper()
	return &run(t, matrix(t, []string{strategy}, []string{scenario}, runs, settings...)).Cells[0]
}
