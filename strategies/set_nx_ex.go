package strategies

import "context"

// set-nx-ex takes the lock and its expiry in one command. It is not for
// production: a holder that outlives its lease deletes its successor's lock.
func init() {
	register(40, Strategy{
		Name:      "set-nx-ex",
		Summary:   "SET key constant NX EX ttl, then a plain DEL",
		Flaw:      "a late DEL frees the next holder's lock",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: lease{value: constant, release: del}.locker,
	})
}

func constant(Claim) string { return "locked" }

func del(ctx context.Context, k ownedKey) error { return held(k.node.Del(ctx, k.key).Result()) }
