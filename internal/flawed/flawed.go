// Package flawed holds locks with bugs that people have met in real libraries,
// and locks that misbehave, for lockbench's own tests. None is for production.
package flawed

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

// All lists every lock of this package.
var All []strategies.Strategy

func add(name string, kind strategies.Kind, newLocker func(strategies.Config) strategies.Locker) {
	All = append(All, strategies.Strategy{Name: name, Kind: kind, Nodes: 1, NewLocker: newLocker})
}

// design is a correct token lock, with a watchdog if renews, and the slips that
// can be made in it.
type design struct {
	renews bool

	// sibson/redbeat 127
	renewsAnyKey bool
	// redisson/redisson 2515
	stopsAfterFailedRenewal bool
	// redisson/redisson 1626
	renewsAfterFailedRelease bool
	// like mike-marcacci/node-redlock 369
	countsFromReply bool
	// like zeromicro/go-zero 1704
	oneTokenPerLocker bool
	// like redis/redis-py 370
	wholeSeconds bool
	// blnkfinance/blnk 354
	releasesWithRequestContext bool

	// knowsOwnKey is the cure for redis/go-redis 2985: a resent acquire that meets its own key has won.
	knowsOwnKey bool
	// releasesAlways is finally-del's slip, which a token makes harmless.
	releasesAlways bool
	// ignoresContext stands for a library whose calls take none.
	ignoresContext bool
}

func init() {
	for _, lock := range []struct {
		name string
		design
	}{
		{"sound", design{knowsOwnKey: true}},
		{"sound-renewing", design{renews: true}},
		{"no-context", design{ignoresContext: true}},
		{"finally-token", design{releasesAlways: true}},
		{"bare-pexpire", design{renews: true, renewsAnyKey: true}},
		{"renewal-gives-up", design{renews: true, stopsAfterFailedRenewal: true}},
		{"watchdog-outlives-release", design{renews: true, renewsAfterFailedRelease: true}},
		{"lease-from-reply", design{countsFromReply: true}},
		{"token-per-locker", design{oneTokenPerLocker: true}},
		{"expire-zero", design{wholeSeconds: true}},
		{"meets-own-key", design{}},
		{"cancelled-release", design{knowsOwnKey: true, releasesWithRequestContext: true}},
	} {
		kind := strategies.Fixed
		if lock.renews {
			kind = strategies.Renewing
		}
		add(lock.name, kind, lock.locker)
	}
}

var (
	acquireScript = redis.NewScript(`
		local owner = redis.call('GET', KEYS[1])
		if owner and not (owner == ARGV[1] and ARGV[4] == '1') then return 0 end
		redis.call('SET', KEYS[1], ARGV[1])
		redis.call(ARGV[2], KEYS[1], ARGV[3])
		return 1`)
	ifOwnerScript = redis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call(ARGV[2], KEYS[1], unpack(ARGV, 3))`)
)

// succeeded turns a script's answer of 0 into refusal.
func succeeded(cmd *redis.Cmd, refusal error) error {
	ok, err := cmd.Bool()
	if err == nil && !ok {
		return refusal
	}
	return err
}

func (d design) locker(cfg strategies.Config) strategies.Locker {
	node, lockerToken := cfg.Nodes[0], rand.Text()
	return cfg.Backoff.Poll(func(request context.Context, claim strategies.Claim) (strategies.Lock, error) {
		if d.ignoresContext {
			request = context.Background()
		}
		keys, token := []string{claim.Key}, rand.Text()
		if d.oneTokenPerLocker {
			token = lockerToken
		}
		expire, ttl := "PEXPIRE", cfg.TTL.Milliseconds()
		if d.wholeSeconds {
			expire, ttl = "EXPIRE", ttl/1000
		}
		start := time.Now()
		if err := succeeded(acquireScript.Run(request, node, keys, token, expire, ttl, d.knowsOwnKey), strategies.ErrBusy); err != nil {
			if d.releasesAlways {
				ifOwnerScript.Run(request, node, keys, token, "DEL")
			}
			return strategies.Lock{}, err
		}
		if d.countsFromReply {
			start = time.Now()
		}
		stop := func() {}
		if d.renews {
			stop = d.watch(request, cfg.TTL, claim, func(ctx context.Context) error {
				if d.renewsAnyKey {
					return succeeded(node.Do(ctx, "pexpire", claim.Key, ttl), strategies.ErrNotHeld)
				}
				return succeeded(ifOwnerScript.Run(ctx, node, keys, token, "PEXPIRE", ttl), strategies.ErrNotHeld)
			})
		}
		return strategies.Lock{Until: start.Add(cfg.TTL), Release: func(ctx context.Context) error {
			if d.releasesWithRequestContext || d.ignoresContext {
				ctx = request
			}
			err := ifOwnerScript.Run(ctx, node, keys, token, "DEL").Err()
			if err == nil || !d.renewsAfterFailedRelease {
				stop()
			}
			return err
		}}, nil
	})
}

func (d design) watch(ctx context.Context, ttl time.Duration, claim strategies.Claim, renew func(context.Context) error) (stop func()) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		ticker := time.NewTicker(ttl / 3)
		defer ticker.Stop()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			sent := time.Now()
			if err := renew(ctx); err == nil {
				claim.Renewed(sent.Add(ttl))
			} else if d.stopsAfterFailedRenewal || errors.Is(err, strategies.ErrNotHeld) || errors.Is(err, redis.ErrClosed) {
				return
			}
		}
	}()
	return stop
}
