package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// find is the first run to show a bug, or a run that has no verdict.
type find struct {
	*trial
	symptom engine.Symptom
	// number is the run's place in the search, from zero.
	number int
	// last says that the search ended with it.
	last bool
	// confirmed is set once a find in real time has come back on real processes.
	confirmed *results.Confirmation
}

// noteBugs keeps a run if it is the first to show a bug. A run with no verdict ends the
// search, since a lock that panics or spins would make the rest of it take hours.
func (h *hunt) noteBugs(t *trial, number int) {
	if t.noVerdict() {
		h.keep(&find{trial: t, symptom: engine.Symptom{Chain: -1}, number: number, last: true})
	}
	for _, f := range h.findsIn(t, number) {
		if h.realTime() {
			h.suspects = append(h.suspects, f)
		} else {
			h.keep(f)
		}
	}
}

func (h *hunt) findsIn(t *trial, number int) (finds []*find) {
	for _, symptom := range t.Symptoms {
		if len(t.scenario.Faults) == 0 {
			symptom.Cause = ""
		}
		if !h.brokenAnyway[symptom.Chain] {
			finds = append(finds, &find{trial: t, symptom: symptom, number: number, last: h.First})
		}
	}
	return finds
}

func (h *hunt) keep(f *find) {
	if earlier := h.finds[f.symptom.String()]; earlier == nil || f.number < earlier.number {
		h.finds[f.symptom.String()] = f
	}
	if f.last {
		h.stopAt = min(h.stopAt, f.number)
	}
}

// conclude shrinks each find, and returns a cell for each.
func (h *hunt) conclude(ctx context.Context, summary results.Search) (cells []results.Cell, err error) {
	finds := slices.SortedFunc(maps.Values(h.finds), func(a, b *find) int { return cmp.Or(a.number-b.number, a.symptom.Chain-b.symptom.Chain) })
	summary.Coverage, summary.Stalls = nil, nil
	finds = slices.DeleteFunc(finds, func(f *find) bool { return f.number > h.stopAt })
	// One find keeps the simulator busy. In real time, shrinking mostly sleeps.
	atOnce := 1
	if h.realTime() {
		atOnce = len(finds)
	}
	if err := each(ctx, finds, atOnce, func(ctx context.Context, i int) error { return h.retell(ctx, finds[i]) }); err != nil {
		return nil, err
	}
	told := map[likeness]bool{}
	for _, f := range finds {
		// In real time a bug is named only by a property, so two names may come down to the same faults.
		if h.realTime() && told[f.likeness()] {
			continue
		}
		told[f.likeness()] = true
		s := f.scenario
		s.Name, s.Summary = findName, fmt.Sprintf("What a search found against %s, on seed %d.", h.strategy.Name, h.Seed)
		replay := h.Replay(h.strategy.Name, &suite.Variant{Source: "calm", Settings: s.Settings(), Scenario: s}, h.Seed)
		cell := h.cellOf(f.trial, replay)
		if len(f.Symptoms) == 0 { // The lack of a verdict is what it found.
			cell = suite.CellOf(f.Outcome, h.Seed, replay)
		}
		cell.Runs = f.number + 1
		summary.Found = &results.Counterexample{
			YAML: s.YAML(), Faults: len(s.Faults), Workers: int(s.Servers * s.Workers), Requests: int(s.Requests), Bug: f.symptom.String(), Last: f.last,
			Confirmed: f.confirmed,
		}
		cells = append(cells, h.name(*cell, summary))
	}
	return cells, nil
}

// each calls do with the index of each find, so many at once.
func each(ctx context.Context, finds []*find, atOnce int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range finds {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// retell shrinks a find, and runs it again for its story. A run with no verdict is left as it is.
func (h *hunt) retell(ctx context.Context, f *find) error {
	if len(f.Symptoms) == 0 {
		return nil
	}
	t, err := (&shrinker{h, f.symptom}).shrink(ctx, f.trial)
	if err != nil {
		return err
	} else if h.realTime() {
		return h.confirm(ctx, f, t.scenario)
	}
	job := h.job(t.scenario)
	job.Tell, job.Twice = engine.TellAlways, true
	outcome, err := h.engine.Run(ctx, job)
	if f.trial = new(*t); len(outcome.Symptoms) > 0 { // Another find may share the trial.
		f.Outcome = outcome
	} else { // A lock that does not replay may pass this time. Its violation still stands.
		f.Notes = append(f.Notes, outcome.Notes...)
	}
	return err
}

// The names of the scenarios that a search reports.
const (
	findName  = "counterexample"
	stallName = "stall"
)

// Made reports whether a scenario is one that a search has reported.
func Made(s *workload.Scenario) bool { return s.Name == findName || s.Name == stallName }
