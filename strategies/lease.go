package strategies

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// lease is the family of locks that are taken by one SET NX on one node. Its
// members differ in the value that they store and in how they release and renew.
type lease struct {
	value   func(Claim) string
	release keyAction
	// renew is nil for a lock with no watchdog.
	renew keyAction
	// noExpiry leaves the TTL out.
	noExpiry bool
	// releaseAlways also releases after each attempt that did not get the lock.
	releaseAlways bool
}

// ownedKey is a lock's key together with the value that its holder stored.
type ownedKey struct {
	node       *redis.Client
	key, value string
	ttl        time.Duration
}

type keyAction func(context.Context, ownedKey) error

func (l lease) locker(cfg Config) Locker { return cfg.Backoff.Poll(l.attempt(cfg)) }

func (l lease) attempt(cfg Config) Locker {
	return func(ctx context.Context, claim Claim) (Lock, error) {
		k := ownedKey{cfg.Nodes[0], claim.Key, l.value(claim), cfg.TTL}
		until := time.Now().Add(cfg.TTL)
		if l.noExpiry {
			k.ttl, until = 0, NoExpiry
		}
		won, err := k.node.SetNX(ctx, k.key, k.value, k.ttl).Result()
		if err == nil && !won {
			err = ErrBusy
		}
		if err != nil {
			if l.releaseAlways {
				_ = l.release(ctx, k)
			}
			return Lock{}, err
		}
		lock := k.lock(until, l.release)
		if l.renew != nil {
			lock = k.keepAlive(ctx, lock, claim, l.renew)
		}
		return lock, nil
	}
}

func (k ownedKey) lock(until time.Time, release keyAction) Lock {
	return Lock{Until: until, Release: func(ctx context.Context) error { return release(ctx, k) }}
}

// run calls a script that takes the key, the owner's value and the TTL, and
// returns zero when the key is not the owner's.
func (k ownedKey) run(ctx context.Context, s *redis.Script) error {
	return held(s.Run(ctx, k.node, []string{k.key}, k.value, k.ttl.Milliseconds()).Int64())
}
