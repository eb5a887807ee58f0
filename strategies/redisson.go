package strategies

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisson is a Go implementation of the protocol of Redisson's RLock, as its
// lock() and tryLock(wait) use it. Each request counts as a thread of its own.
func init() {
	register(140, Strategy{
		Name:      "redisson",
		Summary:   "Redisson's RLock protocol: re-entrant hash, pub/sub wake-up, watchdog",
		Kind:      Renewing,
		Nodes:     1,
		NewLocker: func(cfg Config) Locker { return newRLock(cfg).acquireWithWatchdog },
	})
}

var (
	rlockAcquireSource = luaSource("redisson_acquire")
	rlockReleaseScript = script("redisson_release")
	rlockRenewScript   = script("redisson_renew")
)

type rlock struct {
	node     *redis.Client
	ttl      time.Duration
	clientID string
	channels *subscriptions
}

func newRLock(cfg Config) *rlock {
	return &rlock{cfg.Nodes[0], cfg.TTL, rand.Text(), newSubscriptions(cfg.Nodes[0], cfg.Backoff)}
}

func (r *rlock) field(claim Claim) ownedKey {
	return ownedKey{r.node, claim.Key, r.clientID + ":" + claim.Request, r.ttl}
}

func rlockChannel(key string) string { return "redisson_lock__channel:{" + key + "}" }

func (r *rlock) acquireWithWatchdog(ctx context.Context, claim Claim) (Lock, error) {
	lock, err := r.acquire(ctx, claim)
	if err != nil {
		return Lock{}, err
	}
	return r.field(claim).keepAlive(ctx, lock, claim, func(ctx context.Context, k ownedKey) error {
		return k.run(ctx, rlockRenewScript)
	}), nil
}

// acquire does not poll: between attempts it sleeps until a release is
// published or the holder's lease has run out.
func (r *rlock) acquire(ctx context.Context, claim Claim) (Lock, error) {
	k, start := r.field(claim), time.Now()
	var released *subscription
	for {
		until := time.Now().Add(r.ttl)
		pttl, err := rlockAttempt(ctx, k)
		if errors.Is(err, redis.Nil) {
			return k.lock(until, rlockRelease), nil
		} else if err != nil {
			if released != nil {
				released.signal() // This waiter may have used up the message that another needs.
			}
			return Lock{}, err
		}
		left := claim.Wait - time.Since(start)
		if left <= 0 {
			return Lock{}, ErrBusy
		}
		if released == nil {
			released = r.channels.join(rlockChannel(k.key))
			defer r.channels.leave(released)
		}
		// A key is still alive at a PTTL of zero. If ctx ends, the next attempt says so.
		_ = sleep(ctx, min(max(pttl, 0)+time.Millisecond, left), released.wake)
	}
}

// rlockAttempt returns redis.Nil when it has taken the lock, and otherwise the
// holder's time to live.
func rlockAttempt(ctx context.Context, k ownedKey) (time.Duration, error) {
	cmd := sentOnce{redis.NewCmd(ctx, "eval", rlockAcquireSource, 1, k.key, k.value, k.ttl.Milliseconds())}
	if err := k.node.Process(ctx, cmd); err != nil {
		return 0, err
	}
	ms, err := cmd.Int64()
	return time.Duration(ms) * time.Millisecond, err
}

// sentOnce is a command that go-redis does not resend. A resent acquire would
// count as a re-entry, which the one release never undoes.
type sentOnce struct{ *redis.Cmd }

func (sentOnce) NoRetry() bool { return true }

func rlockRelease(ctx context.Context, k ownedKey) error {
	return held(rlockReleaseScript.Run(ctx, k.node, []string{k.key}, k.value, k.ttl.Milliseconds(), rlockChannel(k.key)).Int64())
}
