package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
)

// find is the first run to show a bug, or a run that has no verdict.
type find struct {
	*trial
	symptom engine.Symptom
	// number is the run's place in the search, from zero.
	number int
	// last says that the search ended with it.
	last bool
}

// knownBugs lists the finds of the stages so far. Every shard has the same ones.
func (h *hunt) knownBugs() []*find { return slices.Collect(maps.Values(h.finds)) }

// explains reports whether a bug from an earlier stage accounts for a symptom. One
// that needs no fault shows under every fault, in many shapes.
func (f *find) explains(symptom engine.Symptom) bool {
	return f.symptom.Chain == symptom.Chain && len(f.scenario.Faults) == 0
}

// noteBugs keeps a run if it is the first to show a bug. A run with no verdict ends the
// search, since a lock that panics or spins would make the rest of it take hours.
func (h *hunt) noteBugs(t *trial, number int, known []*find) {
	symptoms := slices.DeleteFunc(slices.Clone(t.Symptoms), func(s engine.Symptom) bool {
		return slices.ContainsFunc(known, func(f *find) bool { return f.explains(s) })
	})
	if t.noVerdict() {
		symptoms = []engine.Symptom{{Chain: -1}}
	}
	for _, symptom := range symptoms {
		if len(t.scenario.Faults) == 0 {
			symptom.Cause = ""
		}
		f := &find{t, symptom, number, h.First || t.noVerdict()}
		if earlier := h.finds[symptom.String()]; earlier == nil || number < earlier.number {
			h.finds[symptom.String()] = f
		}
		if f.last {
			h.stopAt = min(h.stopAt, number)
		}
	}
}

// conclude shrinks each find, and returns a cell for each.
func (h *hunt) conclude(ctx context.Context, summary results.Search) (cells []results.Cell, err error) {
	finds := slices.SortedFunc(maps.Values(h.finds), func(a, b *find) int { return cmp.Or(a.number-b.number, a.symptom.Chain-b.symptom.Chain) })
	summary.Coverage, summary.Stalls = nil, nil
	for _, f := range finds {
		if f.number > h.stopAt {
			break
		}
		t := f.trial
		if !t.noVerdict() {
			if t, err = h.retell(ctx, f); err != nil {
				return nil, err
			}
		}
		s := t.scenario
		s.Name, s.Summary = "counterexample", fmt.Sprintf("What a search found against %s, on seed %d.", h.strategy.Name, h.Seed)
		cell := suite.CellOf(t.Outcome, h.Seed, h.Replay(h.strategy.Name, &suite.Variant{Source: "calm", Settings: s.Settings(), Scenario: s}, h.Seed))
		cell.Runs = f.number + 1
		summary.Found = &results.Counterexample{
			YAML: s.YAML(), Faults: len(s.Faults), Workers: int(s.Servers * s.Workers), Requests: int(s.Requests), Bug: f.symptom.String(), Last: f.last,
		}
		cells = append(cells, h.name(*cell, summary))
	}
	return cells, nil
}

// retell shrinks a find, and runs it again for its story.
func (h *hunt) retell(ctx context.Context, f *find) (*trial, error) {
	t, err := (&shrinker{h, f.symptom.Property}).shrink(ctx, f.trial)
	if err != nil {
		return nil, err
	}
	job := h.job(t.scenario)
	job.Tell, job.Twice = engine.TellAlways, true
	outcome, err := h.engine.Run(ctx, job)
	if len(outcome.Symptoms) > 0 {
		return &trial{t.scenario, outcome}, err
	}
	// A lock that does not replay may pass this time. Its violation still stands.
	t.Notes = append(t.Notes, outcome.Notes...)
	return t, err
}
