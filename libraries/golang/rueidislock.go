package golang

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/lockbench/lockbench/strategies"
)

// Rueidislock renews three keys on one node, and cancels a context when it has lost two.
// It does not say until when the lock is valid, so it makes no promise.
var Rueidislock = strategies.Strategy{
	Name: "rueidislock", Summary: versioned("rueidislock", "github.com/redis/rueidis"),
	Kind: strategies.Renewing, Nodes: 1, NewLocker: newRueidislock,
}

func newRueidislock(cfg strategies.Config) strategies.Locker {
	options := rueidislock.LockerOption{KeyValidity: cfg.TTL, ClientOption: rueidis.ClientOption{
		InitAddress: cfg.Addrs[:1],
		DialCtxFn: func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return cfg.Dial(ctx, "tcp", addr)
		},
	}}
	// The library connects at once, and a fault may be restarting the node just then.
	var locker rueidislock.Locker
	err := cfg.Backoff.Retry(context.Background(), cfg.Timeout, func() (err error) {
		locker, err = rueidislock.NewLocker(options)
		return err
	})
	if err != nil {
		panic(err)
	}
	cfg.OnClose(locker.Close)
	return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
		// The library holds the lock for as long as its context lives, so that must
		// end with the request only while the buyer is waiting.
		hold, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, giveUp)()
		acquire := locker.TryWithContext
		if claim.Wait > 0 {
			acquire = locker.WithContext
			defer time.AfterFunc(claim.Wait, giveUp).Stop()
		}
		held, release, err := acquire(hold, claim.Key)
		if errors.Is(err, rueidislock.ErrNotLocked) || errors.Is(err, context.Canceled) && ctx.Err() == nil {
			err = strategies.ErrBusy
		}
		if err != nil {
			return strategies.Lock{}, err
		}
		// The library's release reports nothing, so its caller takes the lock to be free.
		return strategies.Lock{Lost: held.Done(), Release: func(context.Context) error { release(); return nil }}, nil
	}
}
