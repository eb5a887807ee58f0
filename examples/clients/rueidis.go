package clients

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/redis/rueidis"

	"github.com/lockbench/lockbench/strategies"
)

func rueidisClient(cfg strategies.Config) Client {
	client, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: cfg.Addrs[:1],
		DialCtxFn: func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return cfg.Dial(ctx, "tcp", addr)
		},
		ConnWriteTimeout: cfg.Timeout,
		// All workers share one connection. By default rueidis picks one of several, with
		// a random source that cannot be seeded, and a run would not replay.
		PipelineMultiplex: -1,
	})
	if err != nil {
		panic(err)
	}
	cfg.OnClose(client.Close)
	return multiplexed{client}
}

type multiplexed struct{ client rueidis.Client }

var rueidisRelease = rueidis.NewLuaScript(releaseScript)

func (m multiplexed) SetNX(ctx context.Context, key, token string, ttl time.Duration) (bool, error) {
	err := m.client.Do(ctx, m.client.B().Set().Key(key).Value(token).Nx().Px(ttl).Build()).Error()
	if rueidis.IsRedisNil(err) {
		return false, nil
	}
	return err == nil, err
}

func (m multiplexed) DeleteIfOwner(ctx context.Context, key, token string) (int64, error) {
	return rueidisRelease.Exec(ctx, m.client, []string{key}, []string{token}).AsInt64()
}

func (m multiplexed) Delete(ctx context.Context, key string) (int64, error) {
	return m.client.Do(ctx, m.client.B().Del().Key(key).Build()).AsInt64()
}
