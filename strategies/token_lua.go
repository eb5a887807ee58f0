package strategies

import (
	"context"
	"crypto/rand"
)

// token-lua is the single-node lock that the Redis documentation recommends.
func init() {
	register(80, Strategy{
		Name:      "token-lua",
		Summary:   "A random token; a Lua script deletes the key only for its owner",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: lease{value: randomToken, release: delIfOwner}.locker,
	})
}

var releaseScript = script("release")

func randomToken(Claim) string { return rand.Text() }

func delIfOwner(ctx context.Context, k ownedKey) error { return k.run(ctx, releaseScript) }
