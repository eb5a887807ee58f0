package clients

import (
	"context"
	"time"

	"github.com/redis/rueidis/rueidislock"

	"github.com/lockbench/lockbench/strategies"
)

// Rueidislock is the library with its default options, apart from the TTL.
var Rueidislock = strategies.Strategy{Name: "rueidislock", Kind: strategies.Renewing, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{ClientOption: rueidisOptions(cfg), KeyValidity: cfg.TTL})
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
		if err != nil {
			return strategies.Lock{}, err
		}
		return strategies.Lock{Lost: held.Done(), Release: func(context.Context) error { release(); return nil }}, nil
	}
}}
