package main

import (
	"slices"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/libraries/golang"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// rueidislock renews, so it survives slow work. It warns its holder, so a lost key costs
// exclusion and not the stock, unless the holder freezes after its look.
func TestRueidislockInTheSimulator(t *testing.T) {
	want := map[string][]checker.Property{
		"calm": nil, "crash": nil, "lost-reply": nil, "tutorial": nil,
		"eviction": {checker.Exclusion}, "long-pause": {checker.Exclusion, checker.Stock},
	}
	settings, err := workload.ParseSettings([]string{"ttl=4s", "pause=1.5*ttl", "stock=10"})
	if err != nil {
		t.Fatal(err)
	}
	simulator := sim.NewPool(sim.Program{})
	defer simulator.Close()
	for scenario, broken := range want {
		variants, err := suite.LoadVariants([]string{scenario}, settings)
		if err != nil {
			t.Fatal(err)
		}
		matrix := suite.Matrix{Strategies: []strategies.Strategy{golang.Rueidislock}, Variants: variants, Seed: 1, Runs: 1, Replay: suite.CommandLine("lockbench")}
		r, err := matrix.Run(t.Context(), simulator)
		if err != nil {
			t.Fatal(err)
		}
		c := r.Cells[0]
		if _, worst := c.Worst(); !slices.Equal(c.With(checker.Broken), broken) || len(c.With(checker.Unknown)) > 0 {
			t.Errorf("%s breaks %v, want %v: %s%v", scenario, c.With(checker.Broken), broken, worst.Reason, worst.Witness)
		}
	}
}
