package flawed

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

var (
	enterScript = redis.NewScript(`
		if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
		redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
	extendScript = redis.NewScript(`
		if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
	leaveScript = redis.NewScript(`
		if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
		local count = redis.call('HINCRBY', KEYS[1], ARGV[1], -1)
		if count == 0 then redis.call('DEL', KEYS[1]) end
		return count`)
)

// resent-reentry is redisson/redisson 1966: a resent acquire counts as a
// re-entry, and the watchdog runs for as long as the count is above zero.
func init() {
	add("resent-reentry", strategies.Renewing, func(cfg strategies.Config) strategies.Locker {
		node, ttl := cfg.Nodes[0], cfg.TTL.Milliseconds()
		return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			keys, owner, until := []string{claim.Key}, rand.Text(), time.Now().Add(cfg.TTL)
			if err := succeeded(enterScript.Run(ctx, node, keys, owner, ttl), strategies.ErrBusy); err != nil {
				return strategies.Lock{}, err
			}
			stop := design{}.watch(ctx, cfg.TTL, claim, func(ctx context.Context) error {
				return succeeded(extendScript.Run(ctx, node, keys, owner, ttl), strategies.ErrNotHeld)
			})
			return strategies.Lock{Until: until, Release: func(ctx context.Context) error {
				count, err := leaveScript.Run(ctx, node, keys, owner).Int()
				if count == 0 {
					stop()
				}
				return err
			}}, nil
		})
	})
}

// redisson-pooled is the redisson strategy on a pool of threads, where a worker
// has the same thread id in request after request.
func init() {
	redisson, _ := strategies.Builtin().Find("redisson")
	add("redisson-pooled", strategies.Renewing, func(cfg strategies.Config) strategies.Locker {
		acquire := redisson.NewLocker(cfg)
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			claim.Request = strconv.Itoa(claim.Worker)
			return acquire(ctx, claim)
		}
	})
}

// redsync-fail-fast is the cure for go-redsync/redsync 140: it does not wait for
// a silent node once a majority has answered.
func init() {
	All = append(All, strategies.Strategy{Name: "redsync-fail-fast", Kind: strategies.Fixed, Nodes: 5, NewLocker: func(cfg strategies.Config) strategies.Locker {
		var pools []redsyncredis.Pool
		for _, node := range cfg.Nodes {
			pools = append(pools, goredis.NewPool(node))
		}
		return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			mutex := redsync.New(pools...).NewMutex(claim.Key, redsync.WithExpiry(cfg.TTL), redsync.WithFailFast(true))
			err := mutex.TryLockContext(ctx)
			return strategies.Lock{Until: mutex.Until(), Release: func(ctx context.Context) error {
				_, err := mutex.UnlockContext(ctx)
				return err
			}}, err
		})
	}})
}
