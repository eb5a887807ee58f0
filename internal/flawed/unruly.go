package flawed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

// unruly adds a sound lock that first does something that the simulator cannot bear.
func unruly(name string, newMisdeed func(node *redis.Client) func(ctx context.Context)) {
	add(name, strategies.Fixed, func(cfg strategies.Config) strategies.Locker {
		acquire, misdeed := design{}.locker(cfg), newMisdeed(cfg.Nodes[0])
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			misdeed(ctx)
			return acquire(ctx, claim)
		}
	})
}

func stateless(name string, misdeed func(ctx context.Context, node *redis.Client)) {
	unruly(name, func(node *redis.Client) func(context.Context) {
		return func(ctx context.Context) { misdeed(ctx, node) }
	})
}

func init() {
	stateless("panics", func(context.Context, *redis.Client) { panic("out of cheese") })
	stateless("panics-aside", func(context.Context, *redis.Client) { go func() { panic("out of cheese") }() })
	stateless("spins", func(context.Context, *redis.Client) {
		for deadline := time.Now().Add(time.Millisecond); time.Now().Before(deadline); { //nolint:revive // The empty loop is the misdeed.
		}
	})
	stateless("leaks", func(context.Context, *redis.Client) { go func() { <-make(chan struct{}) }() })
	stateless("needs-config", func(ctx context.Context, node *redis.Client) { node.ConfigGet(ctx, "maxmemory") })
	stateless("does-not-replay", func(context.Context, *redis.Client) { time.Sleep(rand.N(time.Millisecond)) })
	stateless("prints", func(context.Context, *redis.Client) { fmt.Println("acquiring") })
	unruly("holds-mutex", func(node *redis.Client) func(context.Context) {
		var mu sync.Mutex
		return func(ctx context.Context) {
			mu.Lock()
			defer mu.Unlock()
			node.Ping(ctx)
		}
	})
}
