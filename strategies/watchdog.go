package strategies

import (
	"context"
	"errors"
	"time"
)

// watchdog is token-lua, renewed for as long as its holder runs.
func init() {
	register(110, Strategy{
		Name:      "watchdog",
		Summary:   "token-lua, renewed by an owner-checked script every third of the TTL",
		Kind:      Renewing,
		Nodes:     1,
		NewLocker: lease{value: randomToken, release: delIfOwner, renew: extendIfOwner}.locker,
	})
}

var renewScript = script("renew")

func extendIfOwner(ctx context.Context, k ownedKey) error { return k.run(ctx, renewScript) }

// keepAlive renews lock every third of the TTL. It goes on after a renewal that
// failed, and stops when the lock is lost or Release is called, whatever Redis
// then answers.
func (k ownedKey) keepAlive(ctx context.Context, lock Lock, claim Claim, renew keyAction) Lock {
	// The lock outlives a cancelled request until its holder releases it.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	watchdog := time.AfterFunc(k.ttl/3, func() {
		for {
			sent := time.Now()
			err := renew(ctx, k)
			if err == nil {
				claim.Renewed(sent.Add(k.ttl))
			}
			if errors.Is(err, ErrNotHeld) || sleep(ctx, k.ttl/3-time.Since(sent), nil) != nil {
				return
			}
		}
	})
	release := lock.Release
	lock.Release = func(ctx context.Context) error {
		watchdog.Stop()
		stop()
		return release(ctx)
	}
	return lock
}
