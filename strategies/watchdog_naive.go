package strategies

import "context"

// watchdog-naive renews with a bare PEXPIRE. It is not for production: after a
// pause it extends its successor's key, and believes that it still holds the lock.
func init() {
	register(100, Strategy{
		Name:      "watchdog-naive",
		Summary:   "A timer that extends the key whenever it exists",
		Flaw:      "it renews a lock that another now owns",
		Kind:      Renewing,
		Nodes:     1,
		NewLocker: lease{value: randomToken, release: delIfOwner, renew: extend}.locker,
	})
}

func extend(ctx context.Context, k ownedKey) error {
	exists, err := k.node.PExpire(ctx, k.key, k.ttl).Result()
	if err == nil && !exists {
		return ErrNotHeld
	}
	return err
}
