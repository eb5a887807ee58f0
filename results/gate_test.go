package results_test

import (
	"bytes"
	"slices"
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
		{func(c *results.Cell) { c.Sales = 0 }, "the baseline sold 100 items, and now none is sold"},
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
	if gate := asBaseline.Judge(oneCell(func(*results.Cell) {})); len(gate.Failures) > 0 || !slices.Equal(gate.PropertiesNotCompared, []checker.Property{checker.Lease}) {
		t.Errorf("as a baseline: %+v", gate)
	}
	required := results.Demands{Require: []checker.Property{checker.Lease}}
	if failures := required.Judge(older).Failures; len(failures) != 1 || !strings.Contains(failures[0].Problem, "not checked") {
		t.Errorf("with lease required: %+v", failures)
	}
}

func TestOnlyAnOlderBaselineMayLackTheFaultsAtAfterCheck(t *testing.T) {
	const (
		head       = "name: calm\nfaults:\n"
		afterRead  = "  - do: pause\n    step: after-read\n    for: pause\n"
		afterCheck = "  - do: pause\n    step: after-check\n    optional: true\n    for: pause\n"
	)
	for name, test := range map[string]struct {
		faults        string
		older, passes bool
	}{
		"the new fault last":  {afterRead + afterCheck, true, true},
		"the new fault first": {afterCheck + afterRead, true, true},
		"another fault too":   {afterRead + afterCheck + afterRead, true, false},
		"the old fault gone":  {afterCheck, true, false},
		"a newer baseline":    {afterRead + afterCheck, false, false},
	} {
		before, now := oneCell(func(*results.Cell) {}), oneCell(func(*results.Cell) {})
		if test.older {
			delete(before.Cells[0].Properties, checker.Handoff)
		} else {
			before.Cells[0].Properties[checker.Handoff] = &results.Property{Verdict: checker.Held}
		}
		before.Scenarios = []results.Scenario{{Name: "calm", YAML: head + afterRead}}
		now.Scenarios = []results.Scenario{{Name: "calm", YAML: head + test.faults}}
		if failures := (&results.Demands{Baseline: before}).Judge(now).Failures; (len(failures) == 0) != test.passes {
			t.Errorf("%s: the failures are %+v", name, failures)
		}
	}
}
