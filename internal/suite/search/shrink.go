package search

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// conclude shrinks the find, and makes its run the cell.
func (h *hunt) conclude(ctx context.Context) (*results.Counterexample, error) {
	t := h.found
	if len(t.Report.Broken()) > 0 {
		var err error
		if t, err = h.shrink(ctx, t); err != nil {
			return nil, err
		}
		job := h.job(t.scenario)
		job.Tell, job.Twice = engine.TellAlways, true
		// A lock that does not replay may pass this time. Its violation still stands.
		if outcome, err := h.engine.Run(ctx, job); err != nil {
			return nil, err
		} else if len(outcome.Report.Broken()) > 0 {
			t.Outcome = outcome
		} else {
			t.Notes = append(t.Notes, outcome.Notes...)
		}
	}
	s := t.scenario
	s.Name, s.Summary = "counterexample", fmt.Sprintf("What a search found against %s, on seed %d.", h.strategy.Name, h.Seed)
	replay := h.Replay(h.strategy.Name, &suite.Variant{Source: "calm", Settings: s.Settings(), Scenario: s}, h.Seed)
	h.cell = *suite.CellOf(t.Outcome, h.Seed, replay)
	h.cell.Runs = h.foundAt + 1
	return &results.Counterexample{YAML: s.YAML(), Faults: len(s.Faults), Workers: int(s.Servers * s.Workers), Requests: int(s.Requests)}, nil
}

// shrink keeps a run in which somebody is served, if it can: in any other, the
// properties that are not broken have no verdict.
func (h *hunt) shrink(ctx context.Context, t *trial) (*trial, error) {
	if !t.answered() {
		if later, err := h.firstBroken(ctx, postponed(t.scenario), true); err != nil {
			return nil, err
		} else if later != nil {
			t = later
		}
	}
	for {
		smaller, err := h.firstBroken(ctx, smallerThan(t.scenario), t.answered())
		if smaller == nil || err != nil {
			return t, err
		}
		t = smaller
	}
}

func (t *trial) answered() bool {
	return !slices.ContainsFunc(checker.Properties, func(p checker.Property) bool { return t.Report.Findings[p].Verdict == checker.Unknown })
}

// postponed lists s with its faults put off by a few calls.
func postponed(s workload.Scenario) []workload.Scenario {
	var variants []workload.Scenario
	for by := range workload.Count(3) {
		later := clone(s)
		for i := range later.Faults {
			later.Faults[i].Nth += by + 1
		}
		variants = append(variants, shifted(later)...)
	}
	return variants
}

// firstBroken returns the first of the scenarios that breaks a duty, or nil.
func (h *hunt) firstBroken(ctx context.Context, scenarios []workload.Scenario, answeredOnly bool) (first *trial, err error) {
	firstAt := math.MaxInt
	err = suite.RunJobs(ctx, h.engine, len(scenarios), func(i int) *engine.Job {
		if i > firstAt {
			return nil
		}
		return h.job(scenarios[i])
	}, func(i int, outcome engine.Outcome) {
		if t := (&trial{scenarios[i], outcome}); i < firstAt && len(t.Report.Broken()) > 0 && (t.answered() || !answeredOnly) {
			first, firstAt = t, i
		}
	})
	return first, err
}

// smallerThan lists scenarios that are simpler than s in one way, the greatest
// gains first. Each has strictly less of something and no more of what comes
// before that in the list, so shrinking ends.
func smallerThan(s workload.Scenario) []workload.Scenario {
	var smaller []workload.Scenario
	try := func(change func(*workload.Scenario)) {
		c := clone(s)
		change(&c)
		smaller = append(smaller, shifted(c)...)
	}
	for i := range s.Faults {
		try(func(c *workload.Scenario) { c.Faults = slices.Delete(c.Faults, i, i+1) })
	}
	if s.Keys > 1 {
		try(func(c *workload.Scenario) { c.Keys = 1 })
	}
	for workers := workload.Count(1); workers < s.Servers*s.Workers; workers++ {
		for _, seat := range slices.Compact([][2]workload.Count{{workers, 1}, {1, workers}}) {
			try(func(c *workload.Scenario) { c.Servers, c.Workers = seat[0], seat[1] })
		}
	}
	for requests := workload.Count(1); requests < s.Requests; requests++ {
		try(func(c *workload.Scenario) { c.Requests = requests })
	}
	for requests := workload.Count(1); requests <= s.Requests && s.Rate > 0; requests++ {
		try(func(c *workload.Scenario) { c.Requests, c.Rate, c.Wait = requests, 0, workload.Defaults().Wait })
	}
	for i, f := range s.Faults {
		for nth := workload.Count(1); nth < f.Nth; nth++ {
			c := clone(s)
			c.Faults[i].Nth = nth
			smaller = append(smaller, c)
		}
	}
	return smaller
}

// shifted returns s, and s with its faults moved to earlier calls. With fewer
// workers or requests, the call that a fault must strike comes sooner, and a
// winning command comes after another number of polls.
func shifted(s workload.Scenario) []workload.Scenario {
	variants := []workload.Scenario{s}
	for _, anyCommand := range []bool{false, true} {
		for by := range workload.Count(4) {
			c := clone(s)
			for i := range c.Faults {
				f := &c.Faults[i]
				if f.Nth = max(1, f.Nth-by); anyCommand && f.Step == workload.Acquire && f.When == workload.Executed {
					f.Command, f.When, f.Nth = 0, workload.Won, by+1
				}
			}
			if !slices.ContainsFunc(variants, func(v workload.Scenario) bool { return slices.Equal(v.Faults, c.Faults) }) {
				variants = append(variants, c)
			}
		}
	}
	return variants
}

// clone returns a copy of s whose faults can be changed.
func clone(s workload.Scenario) workload.Scenario {
	s.Faults = slices.Clone(s.Faults)
	return s
}
