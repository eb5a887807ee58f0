package strategies

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// token-wait is token-lua that holds the lock only once a replica has its key, so
// that a failover cannot lose it. A pause still outlasts its lease.
func init() {
	register(95, Strategy{
		Name:         "token-wait",
		Summary:      "token-lua, held only once WAIT says that a replica has the key",
		Kind:         Fixed,
		Nodes:        1,
		NeedsReplica: true,
		NewLocker:    newTokenWait,
	})
}

func newTokenWait(cfg Config) Locker {
	// The wait must end before the client's timeout, and leave most of the lease.
	patience := min(cfg.TTL/4, cfg.Timeout/2)
	return cfg.Backoff.Poll(func(ctx context.Context, claim Claim) (Lock, error) {
		k := ownedKey{cfg.Nodes[0], claim.Key, randomToken(claim), cfg.TTL}
		until := time.Now().Add(cfg.TTL)
		set := redis.NewStatusCmd(ctx, "set", k.key, k.value, "px", k.ttl.Milliseconds(), "nx")
		wait := newWait(ctx, 1, patience)
		switch cfg.sendTogether(ctx, k.key, set, wait); {
		case errors.Is(set.Err(), redis.Nil):
			return Lock{}, ErrBusy
		case set.Err() != nil:
			return Lock{}, set.Err()
		case wait.Err() != nil || wait.Val() == 0:
			_ = delIfOwner(context.WithoutCancel(ctx), k)
			return Lock{}, cmp.Or[error](wait.Err(), errUnconfirmed)
		}
		return k.lock(until, delIfOwner), nil
	})
}
