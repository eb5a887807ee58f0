package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// In real time, a run that breaks a duty is only a suspect. Its pauses and crashes were
// emulated, and it shared the machine with hundreds of others. It is a find once it has come
// back on real processes, and is dismissed otherwise.

const (
	// warmTries is how often a suspect is made again as it was, which is cheap.
	warmTries = 3
	// realTries is how often one that recurs is then made on real processes.
	realTries = 2
	// finalTries is how often a shrunk find is, to say how often it comes back.
	finalTries = 5
	// A batch takes a few suspects of each bug, which wastes little if the first of them is
	// real. It takes more while none recurs, since an overloaded machine leaves hundreds.
	fewSuspects, mostSuspects = 4, 16
)

// likeness is the same for two finds that break the same chain of properties under the same faults, at the same steps.
type likeness struct {
	chain  int
	faults string
}

func (f *find) likeness() likeness {
	like := likeness{chain: f.symptom.Chain}
	for _, fault := range f.scenario.Faults {
		like.faults += fmt.Sprintln(fault.Do, fault.Error, fault.Mode, fault.Step)
	}
	return like
}

// vetSuspects confirms or dismisses every suspect whose bug is not known yet, the simplest first.
func (h *hunt) vetSuspects(ctx context.Context) (err error) {
	slices.SortFunc(h.suspects, func(a, b *find) int {
		return cmp.Or(len(a.scenario.Faults)-len(b.scenario.Faults), a.number-b.number)
	})
	// A suspect that recurs warm but not on real processes stands for all that are like it.
	refuted, proved := map[likeness]bool{}, map[string]bool{}
	settled := func(f *find) bool {
		name := f.symptom.String()
		return proved[name] || h.finds[name] != nil || refuted[f.likeness()] || h.stopAt < h.begun
	}
	var recurring []*find
	atOnce := fewSuspects
	for {
		h.suspects, recurring = slices.DeleteFunc(h.suspects, settled), slices.DeleteFunc(recurring, settled)
		if len(recurring) == 0 {
			batch := takeForEachBug(&h.suspects, atOnce)
			if len(batch) == 0 {
				return nil
			} else if recurring, err = h.recurring(ctx, batch); err != nil {
				return err
			}
			if h.dismissed += len(batch) - len(recurring); len(recurring) == 0 {
				atOnce = min(2*atOnce, mostSuspects)
			}
		}
		// A run takes its real time, so those for different bugs are made side by side.
		round := takeForEachBug(&recurring, 1)
		if len(round) > 0 {
			h.note("Trying " + words.Count(len(round), "suspect") + " on real processes.")
		}
		tries := make([][]*trial, len(round))
		if err := each(ctx, round, len(round), func(ctx context.Context, i int) (err error) {
			tries[i], err = h.onRealProcesses(ctx, round[i].scenario, realTries)
			return err
		}); err != nil {
			return err
		}
		for i, f := range round {
			cameBack := h.weigh(f, tries[i])
			proved[f.symptom.String()], refuted[f.likeness()] = cameBack, !cameBack
		}
	}
}

// takeForEachBug removes the first few finds of each bug from a list, and returns them.
func takeForEachBug(finds *[]*find, few int) (taken []*find) {
	counts := map[string]int{}
	*finds = slices.DeleteFunc(*finds, func(f *find) bool {
		if counts[f.symptom.String()]++; counts[f.symptom.String()] > few {
			return false
		}
		taken = append(taken, f)
		return true
	})
	return taken
}

// recurring makes some suspects again, and returns those that may be real, the most reliable first.
func (h *hunt) recurring(ctx context.Context, suspects []*find) ([]*find, error) {
	times := map[*find]int{}
	err := suite.RunJobs(ctx, h.engine, warmTries*len(suspects), func(i int) *engine.Job { return h.job(suspects[i/warmTries].scenario) },
		func(i int, outcome engine.Outcome) {
			if len(outcome.Symptoms) > 0 || outcome.Stalled {
				times[suspects[i/warmTries]]++
			}
		})
	recurring := slices.DeleteFunc(slices.Clone(suspects), func(f *find) bool { return times[f] == 0 })
	slices.SortStableFunc(recurring, func(a, b *find) int { return times[b] - times[a] })
	return recurring, err
}

// weigh keeps whatever a suspect's scenario broke on real processes, and reports whether
// that includes the suspect's own bug. If no try has a verdict, neither has the search.
func (h *hunt) weigh(suspect *find, tries []*trial) (proved bool) {
	for _, t := range tries {
		for _, f := range h.findsIn(t, suspect.number) {
			_, f.confirmed = tally(tries, f.symptom.Chain)
			h.keep(f)
			proved = proved || f.symptom.Chain == suspect.symptom.Chain
		}
	}
	if _, count := tally(tries, suspect.symptom.Chain); count.Tries == 0 {
		h.keep(&find{trial: tries[0], symptom: engine.Symptom{Chain: -1}, number: suspect.number})
	} else if !proved {
		h.dismissed++
		h.count(tries[0])
	}
	return proved
}

// confirm gives a find its shrunk scenario, unless that never comes back.
func (h *hunt) confirm(ctx context.Context, f *find, shrunk workload.Scenario) error {
	tries, err := h.onRealProcesses(ctx, shrunk, finalTries)
	if back, count := tally(tries, f.symptom.Chain); back != nil {
		f.trial, f.confirmed = back, count
	}
	return err
}

func (h *hunt) onRealProcesses(ctx context.Context, scenario workload.Scenario, times int) (tries []*trial, err error) {
	job := h.job(scenario)
	job.Tell = engine.TellIfBroken
	err = suite.RunJobs(ctx, h.Confirm, times, func(int) *engine.Job { return job },
		func(_ int, outcome engine.Outcome) { tries = append(tries, &trial{scenario, outcome}) })
	return tries, err
}

// tally returns a try that broke a chain of properties, and how many did. It leaves out those that had no verdict.
func tally(tries []*trial, chain int) (back *trial, count *results.Confirmation) {
	count = new(results.Confirmation)
	for _, t := range tries {
		if !t.Stalled && !t.Failed {
			count.Tries++
		}
		if slices.ContainsFunc(t.Symptoms, func(s engine.Symptom) bool { return s.Chain == chain }) {
			back, count.CameBack = t, count.CameBack+1
		}
	}
	return back, count
}
