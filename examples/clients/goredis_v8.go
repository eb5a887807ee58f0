package clients

import (
	"context"
	"time"

	"github.com/go-redis/redis/v8"

	"github.com/lockbench/lockbench/strategies"
)

func goRedisV8(cfg strategies.Config) Client {
	client := redis.NewClient(&redis.Options{Addr: cfg.Addrs[0], Dialer: cfg.Dial, ReadTimeout: cfg.Timeout, PoolSize: 10})
	cfg.OnClose(func() { _ = client.Close() })
	return v8{client}
}

type v8 struct{ client *redis.Client }

var v8Release = redis.NewScript(releaseScript)

func (c v8) SetNX(ctx context.Context, key, token string, ttl time.Duration) (bool, error) {
	return c.client.SetNX(ctx, key, token, ttl).Result()
}

func (c v8) DeleteIfOwner(ctx context.Context, key, token string) (int64, error) {
	return v8Release.Run(ctx, c.client, []string{key}, token).Int64()
}

func (c v8) Delete(ctx context.Context, key string) (int64, error) {
	return c.client.Del(ctx, key).Result()
}
