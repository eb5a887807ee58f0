// These searches are long, and run the same code as the short ones that the race detector sees.

//go:build !race

package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/flawed"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

func runOnce(t *testing.T, strategy strategies.Strategy, scenario workload.Scenario, seed int64) checker.Report {
	t.Helper()
	outcome, err := pool.Run(t.Context(), &engine.Job{Strategy: strategy.Name, Scenario: scenario, Seed: seed, Duties: strategy.Kind})
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Report
}

// expectFind wants the default search to break one of the properties, on each seed, with a
// counter-example that gives the same witness from its file and that has nothing to spare.
func expectFind(t *testing.T, strategy strategies.Strategy, properties []string) {
	for seed := range int64(testenv.Size(10, 1, 1)) {
		c := search(t, strategy, Search{Seed: seed + 1, Budget: DefaultBudget, First: true})
		broken := c.With(checker.Broken)
		if !slices.ContainsFunc(broken, func(p checker.Property) bool { return slices.Contains(properties, string(p)) }) || c.Story == nil {
			t.Fatalf("seed %d: %v broke in %d runs, want one of %v with a story", seed+1, broken, c.Runs, properties)
		}
		t.Logf("run %d: %s\n%s", c.Runs, c.Story.Caption, c.Search.Found.YAML)
		first := c.Finds()[0]
		scenario, err := workload.Parse("found", strings.NewReader(first.Search.Found.YAML))
		if err != nil {
			t.Fatal(err)
		}
		property := first.With(checker.Broken)[0]
		again := runOnce(t, strategy, scenario, seed+1)
		if diff := cmp.Diff(first.Properties.Of(property).Witness, again.Findings[property].Witness); diff != "" {
			t.Errorf("the saved scenario gives another witness of %s:\n%s", property, diff)
		}
		for _, smaller := range smallerThan(scenario) {
			if report := runOnce(t, strategy, smaller, seed+1); slices.Equal(report.Broken(), again.Broken()) && (&trial{Outcome: engine.Outcome{Report: report}}).answered() {
				t.Errorf("%s still break in the smaller\n%s", again.Broken(), smaller.YAML())
			}
		}
	}
}

func TestFindsEachFlawOfTheCatalogue(t *testing.T) {
	// A lock that lets two in while both are promised breaks lease, and may break more.
	flaws := map[string]string{
		"none": "stock", "local": "lease", "setnx": "progress", "setnx-expire": "progress lease", "set-nx-ex": "lease",
		"finally-del": "lease", "token-get-del": "lease", "thread-id": "lease", "watchdog-naive": "lease",
		"redisson-unchecked": "exclusion", "unlock-before-commit": "stock",
	}
	for _, strategy := range strategies.Builtin() {
		if strategy.Flaw != "" {
			t.Run(strategy.Name, func(t *testing.T) { expectFind(t, strategy, strings.Fields(flaws[strategy.Name])) })
		}
	}
}

func TestFindsEachKnownBug(t *testing.T) {
	for _, bug := range flawed.Known {
		// The others take the search seconds each. Package flawed runs the scenario of every bug.
		if bug.List != flawed.Core && testenv.Size(1, 1, 0) == 0 {
			continue
		}
		t.Run(bug.Flawed.Name, func(t *testing.T) { expectFind(t, bug.Flawed, bug.Breaks) })
	}
}

// small is one testbed, small enough to try every pair of placements in.
func small() []testbed {
	t := newTestbed(20*time.Second, 6*time.Second, strategies.Forever, [2]workload.Count{2, 1})
	t.Requests, t.Retry = 2, t.TTL
	return []testbed{t}
}

func bugsIn(c *results.Cell) (bugs []string) {
	for _, find := range c.Finds() {
		bugs = append(bugs, find.Search.Found.Bug)
	}
	return slices.Sorted(slices.Values(bugs))
}

func TestReportsEachOfTwoBugsOnce(t *testing.T) {
	c := search(t, twoBugs, Search{Seed: 1, Budget: 1000, workloads: testbeds(twoBugs)[:1]})
	if got, want := bugsIn(c), []string{"key deleted", "key free"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

// Each of these has one flaw, which shows under many faults and in several shapes.
func TestReportsOneFlawOnce(t *testing.T) {
	registry := append(strategies.Builtin(), flawed.All...)
	for name, want := range map[string]string{"watchdog-naive": "false renewal", "bare-pexpire": "false renewal", "one-node-vetoes": "key free"} {
		strategy, err := registry.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := bugsIn(search(t, strategy, Search{Seed: 1, Budget: testenv.Size(DefaultBudget, 900, 900)})); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: found %q, want only %q", name, got, want)
		}
	}
}

func TestMergingLosesNoBug(t *testing.T) {
	// Both searches end with their last single fault, or in a thorough test with their last pair.
	exhaust := func(strategy strategies.Strategy, unmerged bool) (bugs []string, runs int) {
		s := Search{Seed: 1, Budget: MinBudget, unmerged: unmerged, workloads: small()}
		for range testenv.Size(2, 1, 1) {
			n := search(t, strategy, s).Search.Coverage
			s.Budget = n.None.Possible + n.One.Possible + n.Two.Possible
		}
		return bugsIn(search(t, strategy, s)), s.Budget
	}
	found := 0
	for _, bug := range flawed.Known[:testenv.Size(len(flawed.Known), 2, 1)] {
		t.Run(bug.Flawed.Name, func(t *testing.T) {
			all, allRuns := exhaust(bug.Flawed, true)
			merged, mergedRuns := exhaust(bug.Flawed, false)
			t.Logf("%d runs found %q, and the %d merged ones %q", allRuns, all, mergedRuns, merged)
			if found += len(all); !slices.Equal(all, merged) || mergedRuns >= allRuns {
				t.Error("merging lost a bug, or saved no run")
			}
		})
	}
	if found == 0 {
		t.Error("nothing was found, so nothing was compared")
	}
}

// token-lua's resend meets its own key and waits for that to expire. redislock's knows its token.
func TestTellsWhatALostReplyCosts(t *testing.T) {
	for name, want := range map[string]time.Duration{"token-lua": 20 * time.Second, "redislock": 5 * time.Second} {
		stalls := search(t, builtin(name), Search{Seed: 1, Budget: 1000, workloads: testbeds(builtin(name))[:1]}).Search.Stalls
		i := slices.IndexFunc(stalls, func(s results.Stall) bool { return s.Fault == "lose-reply" })
		// A waiter sleeps for up to 2 s, in the run with the fault and in the one without.
		if i < 0 || (stalls[i].Extra-want).Abs() > 2*time.Second {
			t.Errorf("%s: %s, want a lost reply to cost about %v", name, fmt.Sprint(stalls), want)
		}
	}
}
