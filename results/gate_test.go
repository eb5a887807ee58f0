package results_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

func oneCell(change func(*results.Cell)) *results.Results {
	report := checker.Uniform(checker.Held, "")
	report.Findings[checker.Exclusion] = checker.Finding{Verdict: checker.Broken}
	report.Cost = checker.Cost{Served: 100, Sales: 100, RoundTrips: 400, LongestStall: time.Second, LongestWait: time.Second}
	c := results.FromRun(report, 1)
	c.Strategy, c.Scenario, c.Engine, c.Simulated = "lock", "calm", "sim", true
	change(&c)
	r := results.New("run")
	r.Cells = []results.Cell{c}
	return r
}

func TestBaselineIsMetOnlyWhenNothingChangedOrGotWorse(t *testing.T) {
	for _, c := range []struct {
		change func(*results.Cell)
		want   string
	}{
		{func(*results.Cell) {}, ""},
		{func(c *results.Cell) { c.RoundTrips, c.LongestStall = 500, 1250*time.Millisecond }, ""},
		{func(c *results.Cell) { c.RoundTrips, c.LongestStall = 100, 0 }, ""},
		{func(c *results.Cell) { c.LongestStall, c.Simulated = time.Hour, false }, ""},
		{func(c *results.Cell) { c.RoundTrips = 510 }, "round trips per sale rose from 4.0 to 5.1"},
		{func(c *results.Cell) { c.LongestStall = 2 * time.Second }, "the longest stall rose from 1 s to 2 s"},
		{func(c *results.Cell) { c.TurnedAway = 25 }, "the share turned away rose from 0.0% to 20.0%"},
		{func(c *results.Cell) { c.Properties.Of(checker.Stock).Verdict = checker.Broken }, "stock was held and is now broken"},
		{func(c *results.Cell) { c.Properties.Of(checker.Exclusion).Verdict = checker.Held }, "exclusion was broken and is now held"},
		{func(c *results.Cell) { c.Scenario = "crash" }, "the baseline has no such cell"},
		{func(c *results.Cell) { c.Engine = "live" }, "the baseline is from the sim engine, and this from live"},
	} {
		demands := results.Demands{Baseline: oneCell(func(*results.Cell) {}), Tolerance: results.DefaultTolerance}
		var problems []string
		for _, failure := range demands.Judge(oneCell(c.change)).Failures {
			problems = append(problems, failure.Problem)
		}
		if got := strings.Join(problems, "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCellTakesItsWorstVerdictAndLowestSeedInAnyOrder(t *testing.T) {
	verdicts := []checker.Verdict{checker.Held, checker.Unknown, checker.Broken, checker.NotApplicable, checker.Broken}
	for first := range verdicts {
		var cell results.Cell
		for i := range verdicts {
			seed := (first + i) % len(verdicts)
			report := checker.Uniform(verdicts[seed], "")
			report.Counts.Oversold = int64(seed)
			cell.Add(new(results.FromRun(report, int64(seed))))
		}
		if p := cell.Properties.Of(checker.Stock); p.Verdict != checker.Broken || p.Seed != 2 || p.BrokenRuns != 2 || cell.Runs != 5 || cell.Oversold != 4 {
			t.Errorf("starting at seed %d: %+v", first, cell)
		}
	}
}

func TestAPropertyThatOlderResultsLackIsNotChecked(t *testing.T) {
	older := oneCell(func(c *results.Cell) { delete(c.Properties, checker.Lease) })
	var file bytes.Buffer
	if err := older.Write(&file); err != nil {
		t.Fatal(err)
	}
	older, err := results.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	if p := older.Cells[0].Properties.Of(checker.Lease); p.Verdict != checker.NotApplicable || p.Reason != "not checked" {
		t.Errorf("lease is %+v", p)
	}
	asBaseline := results.Demands{Baseline: older}
	if failures := asBaseline.Judge(oneCell(func(*results.Cell) {})).Failures; len(failures) > 0 {
		t.Errorf("as a baseline: %+v", failures)
	}
	required := results.Demands{Require: []checker.Property{checker.Lease}}
	if failures := required.Judge(older).Failures; len(failures) != 1 || !strings.Contains(failures[0].Problem, "not checked") {
		t.Errorf("with lease required: %+v", failures)
	}
}
