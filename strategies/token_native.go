package strategies

import (
	"context"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// token-native is token-lua with the server's own compare-and-delete in place
// of the script: DELEX from Redis 8.4, DELIFEQ from Valkey 9.
func init() {
	register(90, Strategy{
		Name:       "token-native",
		Summary:    "token-lua, released by DELEX IFEQ (Redis 8.4) or DELIFEQ (Valkey 9)",
		Kind:       Fixed,
		Nodes:      1,
		NeedsOneOf: []string{"DELEX", "DELIFEQ"},
		NewLocker:  newTokenNative,
	})
}

func newTokenNative(cfg Config) Locker {
	var valkey atomic.Bool
	return lease{value: randomToken, release: func(ctx context.Context, k ownedKey) error {
		if !valkey.Load() {
			err := held(k.node.Do(ctx, "delex", k.key, "ifeq", k.value).Int64())
			if !redis.HasErrorPrefix(err, "unknown command") {
				return err
			}
			valkey.Store(true)
		}
		return held(k.node.Do(ctx, "delifeq", k.key, k.value).Int64())
	}}.locker(cfg)
}
