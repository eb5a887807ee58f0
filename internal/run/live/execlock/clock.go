package execlock

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A gap of minStall between two beats means that the process was not running.
const (
	beatEvery = 5 * time.Millisecond
	minStall  = 4 * beatEvery
)

type span struct{ from, to time.Time }

// runningClock tells the time for which this process ran from the time for
// which it was stopped or starved. The adapter, in the same process group, is
// stopped with it.
type runningClock struct {
	mu     sync.Mutex
	last   time.Time
	stalls []span
}

func (c *runningClock) run(ctx context.Context) {
	for tick := time.Tick(beatEvery); ctx.Err() == nil; <-tick {
		c.beat(time.Now())
	}
}

// beat notes that the process is running, and returns the stalls so far. After
// a pause, whichever goroutine wakes first finds the gap.
func (c *runningClock) beat(now time.Time) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.last.IsZero() && now.Sub(c.last) >= minStall {
		c.stalls = append(c.stalls, span{c.last, now})
	}
	if now.After(c.last) {
		c.last = now
	}
	return c.stalls
}

// between is the running time from start to now.
func (c *runningClock) between(start, now time.Time) time.Duration {
	ran := now.Sub(start)
	for _, stall := range slices.Backward(c.beat(now)) {
		if !stall.to.After(start) {
			break
		}
		ran -= min(stall.to.Sub(stall.from), stall.to.Sub(start))
	}
	return ran
}

// renewedUntil dates a renewal that is read now. No request bounds its age, so
// it is taken to be as old as half of its validity in running time, plus every
// stall within that: a line written before a pause is never dated after it. A
// watchdog that renews every third of the TTL still promises without a gap.
func (c *runningClock) renewedUntil(now time.Time, valid time.Duration) time.Time {
	measured := now.Add(-valid / 2)
	for _, stall := range slices.Backward(c.beat(now)) {
		if stall.to.Before(measured) {
			break
		}
		measured = measured.Add(stall.from.Sub(stall.to))
	}
	return measured.Add(valid)
}
