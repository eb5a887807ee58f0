package strategies

import (
	"context"
	"time"
)

// setnx-expire adds the expiry to setnx as a second command. It is not for
// production: a server that dies between the two leaves a key that never expires.
func init() {
	register(30, Strategy{
		Name:      "setnx-expire",
		Summary:   "SETNX, then the expiry as a second command",
		Flaw:      "a crash between the two commands keeps the lock for ever",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: newSetNXExpire,
	})
}

func newSetNXExpire(cfg Config) Locker {
	take := setNX.attempt(cfg)
	return cfg.Backoff.Poll(func(ctx context.Context, claim Claim) (Lock, error) {
		lock, err := take(ctx, claim)
		if err != nil {
			return Lock{}, err
		}
		lock.Until = time.Now().Add(cfg.TTL)
		return lock, cfg.Nodes[0].PExpire(context.WithoutCancel(ctx), claim.Key, cfg.TTL).Err()
	})
}
