package search

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// shrinker makes a counter-example smaller for as long as it still shows the same bug.
type shrinker struct {
	*hunt
	symptom engine.Symptom
}

// shrink returns a run from which no fault, key, worker or request can be spared. It
// keeps one in which somebody is served, if it can: in any other, the properties that
// are not broken have no verdict.
func (s *shrinker) shrink(ctx context.Context, t *trial) (*trial, error) {
	if !t.answered() {
		if served, err := s.firstThatBreaks(ctx, []workload.Scenario{t.scenario}, true); err != nil {
			return nil, err
		} else if served != nil {
			t = served
		}
	}
	for {
		if size := &t.scenario; s.realTime() {
			s.note(fmt.Sprintf("Shrinking the find that breaks %s, now at %s, %s and %s.", s.symptom.Property,
				words.Count(len(size.Faults), "fault"), words.Count(size.Servers*size.Workers, "worker"), words.Count(size.Requests, "request")))
		}
		smaller, err := s.firstThatBreaks(ctx, smallerThan(t.scenario), t.answered())
		if smaller == nil || err != nil {
			return t, err
		}
		t = smaller
	}
}

// firstThatBreaks tries the scenarios as they are, and then each with its faults moved.
// With fewer workers or requests, the call that a fault must strike comes at another time.
func (s *shrinker) firstThatBreaks(ctx context.Context, scenarios []workload.Scenario, answeredOnly bool) (*trial, error) {
	breaks := func(t *trial) bool {
		return (t.answered() || !answeredOnly) && slices.ContainsFunc(t.Symptoms, func(shown engine.Symptom) bool {
			return shown.Property == s.symptom.Property && (s.symptom.Cause == "" || shown.Cause == s.symptom.Cause)
		})
	}
	t, err := s.first(ctx, scenarios, breaks)
	// In real time a round of runs takes seconds however few they are, so one round does for all.
	atOnce := 1
	if s.realTime() {
		atOnce = max(1, len(scenarios))
	}
	for some := range slices.Chunk(scenarios, atOnce) {
		if t != nil || err != nil {
			break
		}
		var moved []workload.Scenario
		if moved, err = s.withFaultsMoved(ctx, some); err == nil {
			t, err = s.first(ctx, moved, breaks)
		}
	}
	return t, err
}

// maxMoved bounds the ways to place the faults of one scenario, which multiply.
func (s *shrinker) maxMoved() int {
	if s.realTime() {
		return 6
	}
	return 200
}

// withFaultsMoved places each fault of each scenario in turn at every distinct state of its own step and phase.
func (s *shrinker) withFaultsMoved(ctx context.Context, originals []workload.Scenario) ([]workload.Scenario, error) {
	// A draft has the first few faults of its original placed.
	type draft struct {
		workload.Scenario
		original int
	}
	var (
		drafts []draft
		moved  []workload.Scenario
	)
	for i, original := range originals {
		if original.Faults = nil; len(originals[i].Faults) > 0 {
			drafts = append(drafts, draft{original, i})
		}
	}
	for len(drafts) > 0 {
		positions := make([][]engine.Position, len(drafts))
		err := suite.RunJobs(ctx, s.engine, len(drafts), func(i int) *engine.Job { return s.tracedJob(drafts[i].Scenario) },
			func(i int, outcome engine.Outcome) { positions[i] = outcome.Positions })
		if err != nil {
			return nil, err
		}
		var longer []draft
		ways := make([]int, len(originals))
		for i, d := range drafts {
			all, before := originals[d.original].Faults, slices.Clip(d.Faults)
			f := all[len(before)]
			for _, position := range positions[i] {
				if position.Step != f.Step || position.Phase != f.When || ways[d.original] == s.maxMoved() {
					continue
				}
				ways[d.original]++
				if d.Faults = append(before, placed(f, &position)); len(d.Faults) == len(all) { //nolint:gocritic // before is clipped, so each draft gets its own faults.
					moved = append(moved, d.Scenario)
				} else {
					longer = append(longer, d)
				}
			}
		}
		drafts = longer
	}
	return moved, nil
}

// first returns the first of the scenarios whose run is wanted, or nil. In real time that takes
// two runs of two, or a reliable find would shrink to one that comes back only by luck.
func (s *shrinker) first(ctx context.Context, scenarios []workload.Scenario, wanted func(*trial) bool) (first *trial, err error) {
	times := 1
	if s.realTime() {
		times = 2
	}
	firstAt, hits := math.MaxInt, make([]int, len(scenarios))
	err = suite.RunJobs(ctx, s.engine, times*len(scenarios), func(run int) *engine.Job {
		if run/times > firstAt {
			return nil
		}
		return s.job(scenarios[run/times])
	}, func(run int, outcome engine.Outcome) {
		i := run / times
		if t := (&trial{scenarios[i], outcome}); i < firstAt && wanted(t) {
			if hits[i]++; hits[i] == times {
				first, firstAt = t, i
			}
		}
	})
	return first, err
}

// smallerThan lists scenarios that are simpler than s in one way, the greatest gains
// first. Each has strictly less of something, and no more of what comes before that in
// the list, so shrinking ends.
func smallerThan(s workload.Scenario) (smaller []workload.Scenario) {
	try := func(change func(*workload.Scenario)) {
		c := s
		c.Faults = slices.Clone(s.Faults)
		change(&c)
		smaller = append(smaller, c)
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
	return smaller
}
