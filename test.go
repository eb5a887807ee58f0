package lockbench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/gotest"
	"github.com/lockbench/lockbench/internal/race"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Option changes how much [Test] tries.
type Option func(*tester)

// Budget sets the number of runs in the search. Zero leaves the search out. The
// default is 20,000, or 2,000 under -short. Under -race it is 5,000, and down to
// 1,500 for a lock on several nodes.
func Budget(runs int) Option { return func(t *tester) { t.budget = &runs } }

// Runs sets the number of seeds for each scenario. The default is 3, or 1 under -race.
func Runs(seeds int) Option { return func(t *tester) { t.runs = &seeds } }

// Seed sets the first seed. The default is 1.
func Seed(seed int64) Option { return func(t *tester) { t.seed = seed } }

// Scenarios adds scenario files to the built-in ones.
func Scenarios(paths ...string) Option {
	return func(t *tester) { t.sources = append(t.sources, paths...) }
}

// Live runs the lock on real Redis servers, in real processes and in real time. It is
// for a lock that the simulator cannot run, and needs redis-server or valkey-server on
// PATH. Each scenario runs once, at a fifth of its length. The search makes 1,500 runs, or
// 150 under -short, and a find counts once it has come back under real signals.
func Live() Option { return func(t *tester) { t.live = true } }

// Test holds a strategy to the duties of its kind: in each built-in scenario, and
// then in a search for faults that break it. A failure comes with its story and a
// go test command that replays it.
//
// The lock runs in simulated time, in processes of its own, so the caller's other
// tests may run in parallel. Those processes are the test binary, started again
// for the calling test: what that test does before Test is done in each of them.
//
// For a lock that holds a sync.Mutex across a Redis call, Test compiles the test
// binary again with a small change to Go's runtime. The first time takes a minute or two.
func Test(t *testing.T, strategy strategies.Strategy, options ...Option) {
	t.Helper()
	registry, err := strategies.Registry{}.With(strategy)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	call := gotest.Identify(t)
	if call.IsChild() {
		if call.IsThisChild() {
			live.ServeIfChild(registry)
			sim.Serve(t, registry)
		}
		return
	}
	tester := &tester{T: t, strategy: strategy, call: call, seed: 1, sources: slices.Clone(workload.Builtin)}
	for _, option := range options {
		option(tester)
	}
	tester.open(registry)
	defer tester.engine.Close()
	if replay := os.Getenv(gotest.ReplayVariable); replay != "" {
		tester.replay(replay)
	} else if tester.scenarios() && *tester.budget > 0 {
		tester.search()
	}
}

type tester struct {
	*testing.T
	strategy strategies.Strategy
	engine   engine.Engine
	// processes is the same as engine under Live, and nil otherwise.
	processes *live.Engine
	call      gotest.Call
	// budget and runs are nil until an option or open sets them.
	budget, runs *int
	live         bool
	seed         int64
	sources      []string
	notes        []string
}

// packageFolder is where go test started the binary. A test may go elsewhere.
var packageFolder, _ = os.Getwd()

// raceBudget is the default budget under the race detector. It keeps a test within a minute,
// and has room for every single fault of a simple lock. A run costs more with each node.
func raceBudget(nodes int) int { return max(1_500, 5_000/max(1, nodes)) }

// open fills in the defaults of the chosen engine, and starts it.
func (t *tester) open(registry strategies.Registry) {
	t.Helper()
	budget, runs := search.DefaultBudget, 3
	if t.live {
		budget, runs = search.RealTimeBudget, 1
	}
	if testing.Short() {
		budget /= 10
	}
	smaller := race.Enabled && !t.live && (t.budget == nil || t.runs == nil)
	if smaller {
		budget, runs = raceBudget(t.strategy.Nodes), 1
	}
	t.budget, t.runs = cmp.Or(t.budget, &budget), cmp.Or(t.runs, &runs)
	if smaller {
		t.Logf("lockbench: the race detector makes each run ten times slower, so the defaults are smaller. This test gives each scenario %s, "+
			"and the search %s. Run it without -race for the usual sizes.", words.Count(*t.runs, "seed"), words.Count(*t.budget, "run"))
	}
	if *t.runs < 1 || *t.budget != 0 && *t.budget < search.MinBudget {
		t.Fatalf("lockbench: Runs must be at least 1, and Budget 0 or at least %d", search.MinBudget)
	}
	if !t.live {
		t.engine = sim.NewPool(sim.Program{
			Args: t.call.ChildArgs(), Env: t.call.ChildEnv(), Advice: "add lockbench.Live() to the call of lockbench.Test",
			Rebuild: func() (string, error) {
				t.Log("lockbench: the lock holds a mutex across a Redis call, so the simulator is being compiled again to allow that.")
				return sim.BuildForMutexes(t.Context(), packageFolder, t.TempDir())
			},
		})
		return
	}
	engine, err := live.Open(t.Context(), live.Options{Registry: registry, Args: t.call.ChildArgs(), Env: t.call.ChildEnv()})
	if errors.Is(err, node.ErrNoProgram) {
		t.Fatal("lockbench: Live needs redis-server or valkey-server on PATH: apt install redis-server, dnf install valkey, or brew install redis")
	} else if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	t.engine, t.processes = engine, engine
}

// scenarios reports whether the strategy did its duty in all of them.
func (t *tester) scenarios() bool {
	t.Helper()
	variants, err := suite.LoadVariants(t.sources, nil)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	// One story is enough, and a simulated lock that spins takes seconds in each scenario.
	// Real runs mostly sleep, so they go side by side.
	atOnce := 1
	if t.live {
		atOnce = len(variants)
	}
	for some := range slices.Chunk(variants, atOnce) {
		if !t.run(some, t.seed, *t.runs, engine.TellIfBroken) {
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
		t.run([]suite.Variant{v}, seed, 1, engine.TellAlways)
	}
}

// run stops judging at the first scenario that fails the test.
func (t *tester) run(variants []suite.Variant, seed int64, runs int, tell engine.Tell) bool {
	t.Helper()
	for i := range variants {
		// The search has chosen its durations for real time already.
		if s := &variants[i].Scenario; t.live && !search.Made(s) {
			*s = s.Scaled(0.2)
		}
	}
	m := &suite.Matrix{
		Command: "run", Strategies: []strategies.Strategy{t.strategy}, Variants: variants,
		Seed: seed, Runs: runs, Tell: tell, Replay: t.call.Replay, OnlyDuties: true,
	}
	r, err := m.Run(t.Context(), t.engine)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	for i := range r.Cells {
		if c := &r.Cells[i]; !t.judge(c, "under "+c.Scenario) {
			return false
		}
	}
	return true
}

func (t *tester) search() {
	t.Helper()
	s := &search.Search{Strategies: []strategies.Strategy{t.strategy}, Seed: t.seed, Budget: *t.budget, Replay: t.call.Replay}
	eng := t.engine
	if t.live {
		s.Confirm, eng = t.processes, t.processes.Warm(0)
		defer eng.Close()
	}
	r, err := s.Run(t.Context(), eng)
	if err != nil {
		t.Fatalf("lockbench: %v", err)
	}
	const where = "under faults that the search found"
	finds := r.Cells[0].Finds()
	for i := range finds {
		t.judge(&finds[i], where)
	}
	if len(finds) == 0 && t.judge(&r.Cells[0], where) {
		var covered strings.Builder
		_ = report.Table(&covered, r) // A Builder takes every write.
		t.Log(covered.String())
	}
}

// judge fails the test if the cell is broken or unknown.
func (t *tester) judge(c *results.Cell, where string) bool {
	t.Helper()
	property, worst := c.Worst()
	var story strings.Builder
	_ = report.Story(&story, c) // A Builder takes every write.
	if worst.Verdict == checker.Held || worst.Verdict == checker.NotApplicable {
		if c.Story != nil { // It is a replay, as of the worst stall.
			t.Logf("lockbench: %s did its duty %s:\n\n%s", c.Strategy, where, story.String())
		}
		for _, note := range c.Notes {
			if !slices.Contains(t.notes, note) {
				t.notes = append(t.notes, note)
				t.Logf("lockbench: %s.", note)
			}
		}
		return true
	}
	if worst.Verdict == checker.Unknown {
		t.Errorf("lockbench: %s has no verdict %s: %s", c.Strategy, where, worst.Reason)
		return false
	}
	headline := fmt.Sprintf("%s breaks %s %s:", c.Strategy, property, where)
	if c.Simulated {
		headline = strings.TrimSuffix(headline, ":") + ", in simulated time:"
	}
	t.Errorf("lockbench: %s\n\n%s\nReplay it, in this package's folder:\n  %s", headline, story.String(), worst.Replay)
	return false
}
