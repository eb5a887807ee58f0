// Package mylock stands for the go-redis lock that you already have. It knows
// nothing of lockbench.
package mylock

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

var unlock = redis.NewScript(`return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0`)

// Mutex is a lease on one Redis key.
type Mutex struct {
	client     *redis.Client
	key, token string
}

// New returns an unlocked mutex.
func New(client *redis.Client, key string) *Mutex { return &Mutex{client, key, rand.Text()} }

// TryLock makes one attempt to take the lock for ttl.
func (m *Mutex) TryLock(ctx context.Context, ttl time.Duration) (bool, error) {
	return m.client.SetNX(ctx, m.key, m.token, ttl).Result()
}

// Unlock frees the lock if it is still ours.
func (m *Mutex) Unlock(ctx context.Context) error {
	return unlock.Run(ctx, m.client, []string{m.key}, m.token).Err()
}
