package strategies

import (
	"context"
	"time"
)

// redisson-unchecked calls Redisson's tryLock(wait) and ignores its result. It
// is not for production: a worker whose wait runs out goes in without the lock.
func init() {
	register(120, Strategy{
		Name:      "redisson-unchecked",
		Summary:   "Redisson's tryLock(wait) with its result ignored",
		Flaw:      "a worker that timed out goes in anyway",
		Kind:      Renewing,
		Nodes:     1,
		NewLocker: newRedissonUnchecked,
	})
}

func newRedissonUnchecked(cfg Config) Locker {
	r := newRLock(cfg)
	return func(ctx context.Context, claim Claim) (Lock, error) {
		lock, err := r.acquireWithWatchdog(ctx, claim)
		if isBusy(err) {
			return r.lock(claim, time.Time{}), nil
		}
		return lock, err
	}
}
