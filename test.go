package lockbench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/gotest"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Option changes how much [Test] tries.
type Option func(*tester)

// Budget sets the number of runs in the search. Zero leaves the search out. The
// default is 20,000, or 2,000 under -short.
func Budget(runs int) Option { return func(t *tester) { t.budget = runs } }

// Runs sets the number of seeds for each scenario. The default is 3.
func Runs(seeds int) Option { return func(t *tester) { t.runs = seeds } }

// Seed sets the first seed. The default is 1.
func Seed(seed int64) Option { return func(t *tester) { t.seed = seed } }

// Scenarios adds scenario files to the built-in ones.
func Scenarios(paths ...string) Option {
	return func(t *tester) { t.sources = append(t.sources, paths...) }
}

// Test holds a strategy to the duties of its kind: in each built-in scenario, and
// then in a search for faults that break it. A failure comes with its story and a
// go test command that replays it.
//
// The lock runs in simulated time, in processes of its own, so the caller's other
// tests may run in parallel. Those processes are the test binary, started again
// for the calling test: what that test does before Test is done in each of them.
func Test(t *testing.T, strategy strategies.Strategy, options ...Option) {
	t.Helper()
	registry, err := strategies.Registry{}.With(strategy)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	call := gotest.Identify(t)
	if role, isChild := sim.ChildRole(); isChild {
		if role == call.Role() {
			sim.Serve(t, registry)
		}
		return
	}
	pool := sim.NewPool(sim.Program{Args: call.ChildArgs(), Role: call.Role()})
	defer pool.Close()
	tester := &tester{T: t, strategy: strategy, engine: pool, call: call, budget: search.DefaultBudget, runs: 3, seed: 1, sources: slices.Clone(workload.Builtin)}
	if testing.Short() {
		tester.budget /= 10
	}
	for _, option := range options {
		option(tester)
	}
	if tester.runs < 1 || tester.budget != 0 && tester.budget < search.MinBudget {
		t.Fatalf("lockbench: Runs must be at least 1, and Budget 0 or at least %d", search.MinBudget)
	}
	if replay := os.Getenv(gotest.ReplayVariable); replay != "" {
		tester.replay(replay)
	} else if tester.scenarios() && tester.budget > 0 {
		tester.search()
	}
}

type tester struct {
	*testing.T
	strategy     strategies.Strategy
	engine       engine.Engine
	call         gotest.Call
	budget, runs int
	seed         int64
	sources      []string
	notes        []string
}

// scenarios reports whether the strategy did its duty in all of them.
func (t *tester) scenarios() bool {
	t.Helper()
	variants, err := suite.LoadVariants(t.sources, nil)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	variants = slices.DeleteFunc(variants, func(v suite.Variant) bool { return suite.Duties(t.strategy.Kind, &v.Scenario) == nil })
	// One story is enough, and a lock that spins takes seconds in each scenario.
	for _, v := range variants {
		if !t.run(v, t.seed, t.runs, engine.TellIfBroken) {
			return false
		}
	}
	return true
}

func (t *tester) replay(text string) {
	t.Helper()
	v, seed, meant, err := t.call.ParseReplay(text)
	if err != nil {
		t.Fatalf("lockbench: %s: %v", gotest.ReplayVariable, err)
	} else if meant {
		t.run(v, seed, 1, engine.TellAlways)
	}
}

func (t *tester) run(v suite.Variant, seed int64, runs int, tell engine.Tell) bool {
	t.Helper()
	m := &suite.Matrix{
		Command: "run", Strategies: []strategies.Strategy{t.strategy}, Variants: []suite.Variant{v},
		Seed: seed, Runs: runs, Tell: tell, Replay: t.call.Replay, OnlyDuties: true,
	}
	r, err := m.Run(t.Context(), t.engine)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	return t.judge(&r.Cells[0], "under "+v.Scenario.Name)
}

func (t *tester) search() {
	t.Helper()
	s := &search.Search{Strategies: []strategies.Strategy{t.strategy}, Seed: t.seed, Budget: t.budget, Replay: t.call.Replay}
	r, err := s.Run(t.Context(), t.engine)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	if t.judge(&r.Cells[0], "under faults that the search found") {
		var covered strings.Builder
		_ = report.Table(&covered, r) // A Builder takes every write.
		t.Log(covered.String())
	}
}

// judge fails the test if the cell is broken or unknown.
func (t *tester) judge(c *results.Cell, where string) bool {
	t.Helper()
	property, worst := c.Worst()
	if worst.Verdict == checker.Held || worst.Verdict == checker.NotApplicable {
		for _, note := range c.Notes {
			if !slices.Contains(t.notes, note) {
				t.notes = append(t.notes, note)
				t.Logf("lockbench: %s.", note)
			}
		}
		return true
	}
	headline := fmt.Sprintf("%s breaks %s %s, in simulated time:", c.Strategy, property, where)
	if worst.Verdict == checker.Unknown {
		headline = fmt.Sprintf("%s has no verdict %s: %s", c.Strategy, where, worst.Reason)
	}
	var story strings.Builder
	if worst.Verdict == checker.Broken {
		_ = report.Story(&story, c) // A Builder takes every write.
	}
	t.Errorf("lockbench: %s\n\n%s\nReplay it, in this package's folder:\n  %s", headline, story.String(), worst.Replay)
	return false
}
