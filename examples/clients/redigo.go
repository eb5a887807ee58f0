package clients

import (
	"context"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/lockbench/lockbench/strategies"
)

func redigo(cfg strategies.Config) Client {
	pool := &redis.Pool{MaxIdle: 10, DialContext: func(ctx context.Context) (redis.Conn, error) {
		return redis.DialContext(ctx, "tcp", cfg.Addrs[0], redis.DialContextFunc(cfg.Dial), redis.DialReadTimeout(cfg.Timeout))
	}}
	cfg.OnClose(func() { _ = pool.Close() })
	return redigoPool{pool}
}

type redigoPool struct{ pool *redis.Pool }

var redigoRelease = redis.NewScript(1, releaseScript)

func (p redigoPool) SetNX(_ context.Context, key, token string, ttl time.Duration) (bool, error) {
	conn := p.pool.Get()
	defer conn.Close()
	reply, err := conn.Do("SET", key, token, "NX", "PX", ttl.Milliseconds())
	return err == nil && reply != nil, err
}

func (p redigoPool) DeleteIfOwner(_ context.Context, key, token string) (int64, error) {
	conn := p.pool.Get()
	defer conn.Close()
	return redis.Int64(redigoRelease.Do(conn, key, token))
}

func (p redigoPool) Delete(_ context.Context, key string) (int64, error) {
	conn := p.pool.Get()
	defer conn.Close()
	return redis.Int64(conn.Do("DEL", key))
}
