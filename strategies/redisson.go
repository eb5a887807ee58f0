package strategies

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisson is a model of the RLock of Redisson 4.8, as lock() and tryLock(wait)
// use it on a pool of threads. It has the library's faults: see docs/redisson.md.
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
	rlockAcquireScript = newRLockScript("redisson_acquire")
	rlockReleaseScript = newRLockScript("redisson_release")
)

// rlockLatchTTL is about how long Redisson keeps the record of a release.
const rlockLatchTTL = 18 * time.Second

// rlock is one Redisson client, which all the workers of a server share.
type rlock struct {
	client   *rlockClient
	ttl      time.Duration
	id       string
	channels *subscriptions
	watchdog *rlockWatchdog
}

func newRLock(cfg Config) *rlock {
	client := newRLockClient(cfg)
	return &rlock{
		client: client, ttl: cfg.TTL, id: rand.Text(),
		channels: newSubscriptions(client.node, client.timeout, cfg.Backoff),
		watchdog: newRLockWatchdog(client, cfg.TTL, cfg.Topology),
	}
}

// owner names the client and the thread. A worker is one thread in request after
// request. A claim that names no worker counts as a thread of its own.
func (r *rlock) owner(claim Claim) string {
	if claim.Worker == 0 {
		return r.id + ":" + claim.Request
	}
	return r.id + ":" + strconv.Itoa(claim.Worker)
}

// besideKey returns a name that falls in the same cluster slot as key.
func besideKey(prefix, key string) string {
	if strings.Contains(key, "{") {
		return prefix + ":" + key
	}
	return prefix + ":{" + key + "}"
}

func rlockChannel(key string) string { return besideKey("redisson_lock__channel", key) }

func (r *rlock) acquireWithWatchdog(ctx context.Context, claim Claim) (Lock, error) {
	lock, err := r.acquire(ctx, claim)
	if err == nil {
		r.watchdog.add(ctx, claim, r.owner(claim))
	}
	return lock, err
}

// acquire makes one attempt, and subscribes only if that finds the lock busy. An
// attempt that fails with an error ends the call, and is not undone.
func (r *rlock) acquire(ctx context.Context, claim Claim) (Lock, error) {
	if err := ctx.Err(); err != nil {
		return Lock{}, err
	}
	start := time.Now()
	left := func() time.Duration { return claim.Wait - time.Since(start) }
	lock, _, err := r.attempt(ctx, claim)
	if !isBusy(err) || left() <= 0 {
		return lock, err
	}

	// From here on, tryLock(wait) reports some failures as a lock that stayed busy.
	tryLock := claim.Wait != Forever
	released := r.channels.join(rlockChannel(claim.Key))
	defer r.channels.leave(released)
	if err := released.await(ctx, left()); err != nil {
		if tryLock && ctx.Err() == nil {
			err = ErrBusy
		}
		return Lock{}, err
	}
	for left() > 0 {
		lock, pttl, err := r.attempt(ctx, claim)
		if tryLock && errors.Is(err, errResponseTimeout) {
			break
		} else if !isBusy(err) {
			return lock, err
		}
		// A key is still alive at a PTTL of zero.
		if err := released.next(ctx, min(max(pttl, 0)+time.Millisecond, left())); err != nil {
			return Lock{}, err
		}
	}
	return Lock{}, ErrBusy
}

// attempt returns the lock, or ErrBusy and the holder's time to live. An attempt that no
// replica confirms is undone, and made again.
func (r *rlock) attempt(ctx context.Context, claim Claim) (Lock, time.Duration, error) {
	reply := rlockRetry(func() *rlockCommand {
		reply := r.client.eval(ctx, rlockAcquireScript, failOnTimeout, []string{claim.Key}, r.owner(claim), r.ttl.Milliseconds())
		if isUnconfirmed(reply) {
			r.unlock(ctx, claim, newLatch(claim))
		}
		return reply
	}, isUnconfirmed)
	pttl, err := reply.Int64()
	switch {
	case errors.Is(err, redis.Nil):
		return r.lock(claim, reply.sent.Add(r.ttl)), 0, nil
	case err != nil:
		return Lock{}, 0, err
	}
	return Lock{}, time.Duration(pttl) * time.Millisecond, ErrBusy
}

func (r *rlock) lock(claim Claim, until time.Time) Lock {
	return Lock{Until: until, Release: func(ctx context.Context) error { return r.release(ctx, claim) }}
}

// release undoes one entry, and reports success even if others remain. The lock
// is renewed until the release has ended, however it ends.
func (r *rlock) release(ctx context.Context, claim Claim) error {
	defer r.watchdog.remove(claim.Key, r.owner(claim))
	latch := newLatch(claim)
	err := rlockRetry(func() *rlockCommand { return r.unlock(ctx, claim, latch) }, isUnconfirmed).Err()
	if errors.Is(err, redis.Nil) {
		err = ErrNotHeld
	} else if err != nil {
		return err
	}
	// The caller does not wait for this. The delay keeps it from racing the
	// caller's next command for a connection, so that a simulated run replays.
	time.AfterFunc(time.Microsecond, func() { r.client.send(context.Background(), resendOnTimeout, "del", latch) })
	return err
}

func newLatch(claim Claim) string {
	return besideKey("redisson_unlock_latch", claim.Key) + ":" + rand.Text()
}

func (r *rlock) unlock(ctx context.Context, claim Claim, latch string) *rlockCommand {
	keys := []string{claim.Key, latch, rlockChannel(claim.Key)}
	return r.client.eval(ctx, rlockReleaseScript, failOnTimeout, keys, r.owner(claim), r.ttl.Milliseconds(), rlockLatchTTL.Milliseconds())
}
