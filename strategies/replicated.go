package strategies

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// errUnconfirmed says that a write was made, and that no replica confirmed it in time.
var errUnconfirmed = unconfirmedError{}

// unconfirmedError counts as a reply from Redis: its connection is sound.
type unconfirmedError struct{}

func (unconfirmedError) Error() string { return "no replica confirmed the lock in time" }
func (unconfirmedError) RedisError()   {}

func newWait(ctx context.Context, replicas int64, timeout time.Duration) *redis.IntCmd {
	return redis.NewIntCmd(ctx, "wait", replicas, max(1, timeout.Milliseconds()))
}

// failed reports whether a command got an error, and not just a null.
func failed(cmd redis.Cmder) bool { return cmd.Err() != nil && !errors.Is(cmd.Err(), redis.Nil) }

// sendTogether sends commands on one connection to the first lock node's primary for a key. A
// WAIT needs that, since it covers only the writes of its own connection. Each command gets its own error.
func (cfg Config) sendTogether(ctx context.Context, key string, commands ...redis.Cmder) {
	if cfg.Topology == Cluster {
		sendToOwner(ctx, cfg.Clusters[0], key, commands)
	} else {
		pipeline(ctx, cfg.Nodes[0], commands)
	}
}

func pipeline(ctx context.Context, server *redis.Client, commands []redis.Cmder) {
	_, _ = server.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.BatchProcess(ctx, commands...) })
}

// sendToOwner follows the first command wherever the cluster redirects it. A cluster
// client would send a WAIT, which names no key, to any primary.
func sendToOwner(ctx context.Context, cluster *redis.ClusterClient, key string, commands []redis.Cmder) {
	owner, err := cluster.MasterForKey(ctx, key)
	if err != nil {
		for _, cmd := range commands {
			cmd.SetErr(err)
		}
		return
	}
	var asking []redis.Cmder
	for range 1 + cluster.Options().MaxRedirects {
		if pipeline(ctx, owner, append(asking, commands...)); !failed(commands[0]) {
			return
		}
		cluster.ReloadState(ctx)
		movedTo, moved := redis.IsMovedError(commands[0].Err())
		askAt, asked := redis.IsAskError(commands[0].Err())
		if asking = nil; asked {
			asking = append(asking, redis.NewStatusCmd(ctx, "asking"))
		} else if !moved {
			return
		}
		_ = cluster.ForEachShard(ctx, func(_ context.Context, server *redis.Client) error {
			if addr := server.Options().Addr; addr == movedTo || addr == askAt {
				owner = server
			}
			return nil
		})
	}
}
