package strategies

import (
	"context"
	"errors"
	"math/rand" // Unlike math/rand/v2, it can be seeded, so a simulated run replays.
	"time"
)

// Backoff is a retry policy: pauses that double from a thirty-second of this
// duration up to it, each shortened at random by up to a half.
type Backoff time.Duration

// Retry calls attempt until it succeeds, wait has passed or ctx ends, and
// returns the last error. A wait of zero is exactly one attempt.
func (b Backoff) Retry(ctx context.Context, wait time.Duration, attempt func() error) error {
	return b.retryIf(ctx, wait, attempt, func(error) bool { return true })
}

// Poll turns a function that makes one attempt into a Locker that honours the
// claim's wait. The function returns ErrBusy when another holds the lock.
func (b Backoff) Poll(attempt Locker) Locker {
	return func(ctx context.Context, claim Claim) (lock Lock, err error) {
		err = b.Retry(ctx, claim.Wait, func() (err error) {
			lock, err = attempt(ctx, claim)
			return err
		})
		return lock, err
	}
}

func (b Backoff) retryIf(ctx context.Context, wait time.Duration, attempt func() error, again func(error) bool) error {
	start := time.Now()
	for pause := time.Duration(b) / 32; ; pause = min(2*pause, time.Duration(b)) {
		err := attempt()
		if err == nil || !again(err) {
			return err
		}
		left := wait - time.Since(start)
		if left <= 0 {
			return err
		}
		jittered := pause - time.Duration(rand.Int63n(int64(pause/2)+1))
		if stopped := sleep(ctx, min(jittered, left), nil); stopped != nil {
			return stopped
		}
	}
}

// sleep waits for d, for a value from wake, or for the end of ctx.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func isBusy(err error) bool { return errors.Is(err, ErrBusy) }
