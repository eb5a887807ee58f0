package clients

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

func goRedisV9(cfg strategies.Config) Client {
	client := redis.NewClient(&redis.Options{Addr: cfg.Addrs[0], Dialer: cfg.Dial, ReadTimeout: cfg.Timeout, PoolSize: 10})
	cfg.OnClose(func() { _ = client.Close() })
	return v9{client}
}

type v9 struct{ client *redis.Client }

var v9Release = redis.NewScript(releaseScript)

func (c v9) SetNX(ctx context.Context, key, token string, ttl time.Duration) (bool, error) {
	return c.client.SetNX(ctx, key, token, ttl).Result()
}

func (c v9) DeleteIfOwner(ctx context.Context, key, token string) (int64, error) {
	return v9Release.Run(ctx, c.client, []string{key}, token).Int64()
}

func (c v9) Delete(ctx context.Context, key string) (int64, error) {
	return c.client.Del(ctx, key).Result()
}
