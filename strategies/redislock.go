package strategies

import (
	"context"
	"errors"
	"time"

	"github.com/bsm/redislock"
)

// redislock is the bsm/redislock library. The shared retry policy makes the attempts.
func init() {
	register(150, Strategy{
		Name:      "redislock",
		Summary:   "The bsm/redislock library",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: newRedislock,
	})
}

func newRedislock(cfg Config) Locker {
	client := redislock.New(cfg.Nodes[0])
	return cfg.Backoff.Poll(func(ctx context.Context, claim Claim) (Lock, error) {
		until := time.Now().Add(cfg.TTL)
		lock, err := client.Obtain(ctx, claim.Key, cfg.TTL, nil)
		if errors.Is(err, redislock.ErrNotObtained) {
			return Lock{}, ErrBusy
		} else if err != nil {
			return Lock{}, err
		}
		return Lock{Until: until, Release: lock.Release}, nil
	})
}
