package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
)

// stage makes the next count runs of the search, as far as the budget goes. job
// returns nil for a run that this shard can do without. done is not called for a stalled run.
func (h *hunt) stage(ctx context.Context, count int, job func(i int) *engine.Job, done func(i int, t *trial)) error {
	first := h.begun
	count = min(count, h.Budget-first)
	h.begun += count
	// In real time, a search for the first bug stops now and then to see whether a suspect is one.
	size := count
	if h.realTime() && h.First {
		size = 300
	}
	for from := 0; from < count && first+from <= h.stopAt; from += size {
		if err := h.batch(ctx, first, from, min(from+size, count), job, done); err != nil {
			return err
		}
	}
	return nil
}

// batch makes some runs of a stage, whose first run has that number in the search.
func (h *hunt) batch(ctx context.Context, first, from, to int, job func(i int) *engine.Job, done func(i int, t *trial)) error {
	running, start := map[int]*engine.Job{}, time.Now()
	nth := h.startingOrder(from, to, job)
	err := suite.RunJobs(ctx, h.engine, to-from, func(n int) *engine.Job {
		i := nth(n)
		if first+i > h.stopAt {
			return nil
		}
		j := job(i)
		if j != nil {
			running[i] = j
		}
		return j
	}, func(n int, outcome engine.Outcome) {
		i := nth(n)
		t := &trial{running[i].Scenario, outcome}
		delete(running, i)
		if h.noteBugs(t, first+i); t.Stalled {
			h.coverage.Stalled, h.stalled = h.coverage.Stalled+1, t
		} else {
			done(i, t)
		}
		if h.Shard.Has(i) {
			if h.count(t); h.Progress != nil {
				h.Progress()
			}
		}
	})
	if h.elapsed += time.Since(start); err != nil {
		return err
	}
	return h.vetSuspects(ctx)
}

// startingOrder says which run of a batch is the n-th to start. In real time the longest go
// first, so that the batch does not end by waiting for a few of them.
func (h *hunt) startingOrder(from, to int, job func(i int) *engine.Job) (nth func(n int) int) {
	if !h.realTime() {
		return func(n int) int { return from + n }
	}
	order, lengths := make([]int, to-from), make([]time.Duration, to-from)
	for n := range order {
		order[n], lengths[n] = n, run.Length(&job(from+n).Scenario)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	return func(n int) int { return from + order[n] }
}
