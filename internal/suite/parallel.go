// Package suite makes many runs and sums them up as results.
package suite

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/run/engine"
)

// RunJobs keeps the engine busy with jobs 0 to count-1, begun in order. job may
// return nil to skip one. Calls to job and done do not overlap.
func RunJobs(ctx context.Context, eng engine.Engine, count int, job func(i int) *engine.Job, done func(i int, outcome engine.Outcome)) error {
	var (
		mu   sync.Mutex
		next int
	)
	take := func() (int, *engine.Job) {
		mu.Lock()
		defer mu.Unlock()
		for next < count {
			next++
			if j := job(next - 1); j != nil {
				return next - 1, j
			}
		}
		return 0, nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(eng.Slots(), count) {
		group.Go(func() error {
			for i, j := take(); j != nil; i, j = take() {
				outcome, err := eng.Run(ctx, j)
				if err != nil {
					return err
				}
				mu.Lock()
				done(i, outcome)
				mu.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}
