package mylock

import (
	"context"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

// Strategy describes the lock to lockbench.
var Strategy = strategies.Strategy{
	Name: "mylock", Kind: strategies.Fixed, Nodes: 1,
	NewLocker: func(cfg strategies.Config) strategies.Locker {
		return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			mutex, until := New(cfg.Nodes[0], claim.Key), time.Now().Add(cfg.TTL)
			won, err := mutex.TryLock(ctx, cfg.TTL)
			if err == nil && !won {
				err = strategies.ErrBusy
			}
			return strategies.Lock{Until: until, Release: mutex.Unlock}, err
		})
	},
}
