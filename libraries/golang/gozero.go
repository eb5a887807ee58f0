package golang

import (
	"context"
	"time"

	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/redis"

	"github.com/lockbench/lockbench/strategies"
)

// GoZero is go-zero's RedisLock. Its client takes no dialer, so it runs only on the live engine.
var GoZero = strategies.Strategy{
	Name: "go-zero", Summary: versioned("go-zero", "github.com/zeromicro/go-zero"),
	Kind: strategies.Fixed, Nodes: 1, NewLocker: newGoZero,
}

// Merely importing go-zero starts a goroutine that logs to standard output each minute.
func init() { logx.Disable() }

// goZeroTolerance is what the library adds to an expiry, which it takes in whole seconds.
const goZeroTolerance = 500 * time.Millisecond

func newGoZero(cfg strategies.Config) strategies.Locker {
	// NonBlock is true in a configuration that go-zero loads.
	store := redis.MustNewRedis(redis.RedisConf{Host: freshSpelling(cfg.Addrs[0]), Type: redis.NodeType, NonBlock: true})
	cfg.OnClose(func() { closeGoZero(store) })
	expiry := cfg.TTL.Truncate(time.Second)
	return func(ctx context.Context, claim strategies.Claim) (lock strategies.Lock, err error) {
		mutex := redis.NewRedisLock(store, claim.Key)
		mutex.SetExpire(int(expiry.Seconds()))
		lock.Release = func(ctx context.Context) error {
			freed, err := mutex.ReleaseCtx(ctx)
			return orIfNot(freed, err, strategies.ErrNotHeld)
		}
		// The library makes one attempt, so its users write a loop like this one.
		err = cfg.Backoff.Retry(ctx, claim.Wait, func() error {
			lock.Until = time.Now().Add(expiry + goZeroTolerance)
			won, err := mutex.AcquireCtx(ctx)
			return orIfNot(won, err, strategies.ErrBusy)
		})
		return lock, err
	}
}

// orIfNot returns err, or else refusal for a call that answered false.
func orIfNot(ok bool, err, refusal error) error {
	if err == nil && !ok {
		return refusal
	}
	return err
}
