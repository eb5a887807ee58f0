package strategies

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
)

// redsync is the redsync library's Redlock. The shared retry policy makes the
// attempts, in place of the library's 32 tries.
func init() {
	register(160, Strategy{
		Name:      "redsync",
		Summary:   "The redsync library: Redlock on five nodes",
		Kind:      Fixed,
		Nodes:     5,
		NewLocker: newRedsync,
	})
}

func newRedsync(cfg Config) Locker {
	pools := make([]redsyncredis.Pool, len(cfg.Nodes))
	for i, node := range cfg.Nodes {
		pools[i] = goredis.NewPool(node)
	}
	rs := redsync.New(pools...)
	return cfg.Backoff.Poll(func(ctx context.Context, claim Claim) (Lock, error) {
		mutex := rs.NewMutex(claim.Key, redsync.WithExpiry(cfg.TTL))
		if err := mutex.TryLockContext(ctx); err != nil {
			// The library undoes a failed attempt with the same context, so a cancelled one may leave its keys.
			return Lock{}, cmp.Or(ctx.Err(), redsyncError(err))
		}
		return Lock{Until: mutex.Until(), Release: func(ctx context.Context) error {
			_, err := mutex.UnlockContext(ctx)
			return err
		}}, nil
	})
}

// redsyncError tells a node that failed from nodes that were taken.
func redsyncError(err error) error {
	if failed, ok := errors.AsType[*redsync.RedisError](err); ok {
		return failed
	}
	return ErrBusy
}
