package golang

import (
	"context"
	"errors"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/redigo"
	"github.com/gomodule/redigo/redis"

	"github.com/lockbench/lockbench/strategies"
)

// RedsyncRedigo is redsync with its own retries, on redigo's pools.
var RedsyncRedigo = strategies.Strategy{
	Name: "redsync-redigo", Summary: versioned("redsync", "github.com/go-redsync/redsync/v4"),
	Kind: strategies.Fixed, Nodes: 3, NewLocker: newRedsync,
}

// redsyncDelay is the library's mean pause between tries.
const redsyncDelay = 150 * time.Millisecond

func newRedsync(cfg strategies.Config) strategies.Locker {
	var pools []redsyncredis.Pool
	for _, addr := range cfg.Addrs {
		// MaxIdle is that of redsync's own example. With none, redigo would dial for each command.
		pool := &redis.Pool{MaxIdle: 3, DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialContext(ctx, "tcp", addr, redis.DialContextFunc(cfg.Dial))
		}}
		cfg.OnClose(func() { _ = pool.Close() })
		pools = append(pools, redigo.NewPool(pool))
	}
	locks := redsync.New(pools...)
	return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
		// The library counts tries and not time, so the wait is divided by its pause.
		mutex := locks.NewMutex(claim.Key, redsync.WithExpiry(cfg.TTL), redsync.WithTries(1+int(claim.Wait/redsyncDelay)))
		if err := mutex.LockContext(ctx); err != nil {
			return strategies.Lock{}, nodeFailureOr(err, strategies.ErrBusy)
		}
		return strategies.Lock{Until: mutex.Until(), Release: func(ctx context.Context) error {
			if freed, err := mutex.UnlockContext(ctx); !freed {
				return nodeFailureOr(err, strategies.ErrNotHeld)
			}
			return nil
		}}, nil
	}
}

// nodeFailureOr returns err if a node failed, and refusal if the nodes only said no.
func nodeFailureOr(err, refusal error) error {
	if errors.As(err, new(*redsync.RedisError)) {
		return err
	}
	return refusal
}
