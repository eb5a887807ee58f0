// Package clients shows how to test a lock that brings its own Redis client. The
// same token lock is written here on four clients. It is a module of its own, so
// that lockbench does not depend on those clients.
package clients

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

// Client is what the token lock needs of a Redis client.
type Client interface {
	// SetNX reports whether it has set the key.
	SetNX(ctx context.Context, key, token string, ttl time.Duration) (bool, error)
	// DeleteIfOwner runs releaseScript, and Delete is a bare DEL. Each returns the number of keys deleted.
	DeleteIfOwner(ctx context.Context, key, token string) (int64, error)
	Delete(ctx context.Context, key string) (int64, error)
}

// Connect makes a client for one application server.
type Connect func(strategies.Config) Client

// Clients lists the clients by name.
var Clients = map[string]Connect{"go-redis-v9": goRedisV9, "go-redis-v8": goRedisV8, "redigo": redigo, "rueidis": rueidisClient}

const releaseScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0`

// TokenLock is the lock that the Redis documentation recommends for one node.
func TokenLock(name string, connect Connect) strategies.Strategy {
	return strategies.Strategy{Name: name, Kind: strategies.Fixed, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
		client := connect(cfg)
		return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			token, until := rand.Text(), time.Now().Add(cfg.TTL)
			won, err := client.SetNX(ctx, claim.Key, token, cfg.TTL)
			if err == nil && !won {
				err = strategies.ErrBusy
			}
			return strategies.Lock{Until: until, Release: func(ctx context.Context) error {
				deleted, err := client.DeleteIfOwner(ctx, claim.Key, token)
				if err == nil && deleted == 0 {
					err = strategies.ErrNotHeld
				}
				return err
			}}, err
		})
	}}
}

// WithBareDelete makes a client release with no look at the token. It is not for production.
func WithBareDelete(connect Connect) Connect {
	return func(cfg strategies.Config) Client { return bareDelete{connect(cfg)} }
}

type bareDelete struct{ Client }

func (c bareDelete) DeleteIfOwner(ctx context.Context, key, _ string) (int64, error) {
	return c.Delete(ctx, key)
}

// Strategies lists the token lock on each client with and without its check.
func Strategies() []strategies.Strategy {
	var all []strategies.Strategy
	for _, name := range slices.Sorted(maps.Keys(Clients)) {
		flawed := TokenLock(name+"-bare-del", WithBareDelete(Clients[name]))
		flawed.Flaw = "a late DEL frees the next holder's lock"
		all = append(all, TokenLock(name, Clients[name]), flawed)
	}
	return all
}
