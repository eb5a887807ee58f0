package wire

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/workload"
)

// NewFailoverClient is NewClient for a node that sentinels watch.
func NewFailoverClient(to Endpoint, scenario *workload.Scenario) *redis.Client {
	o := to.options(scenario)
	return to.hinting(redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: to.Master, SentinelAddrs: to.Addrs, Dialer: o.Dialer, Username: o.Username, Password: o.Password, DB: o.DB,
		AuthEmptyPassword: o.AuthEmptyPassword, Protocol: o.Protocol, DisableIdentity: o.DisableIdentity, ReadTimeout: o.ReadTimeout,
		MinRetryBackoff: o.MinRetryBackoff, MaxRetryBackoff: o.MaxRetryBackoff, PoolSize: o.PoolSize, PipelinePoolSize: o.PipelinePoolSize,
	}))
}

// NewClusterClient is NewClient for a node that is a cluster.
func NewClusterClient(to Endpoint, scenario *workload.Scenario) *redis.ClusterClient {
	o := to.options(scenario)
	return redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: slices.Clone(to.Addrs), Dialer: o.Dialer, Username: o.Username, Password: o.Password,
		AuthEmptyPassword: o.AuthEmptyPassword, Protocol: o.Protocol, DisableIdentity: o.DisableIdentity, ReadTimeout: o.ReadTimeout,
		MinRetryBackoff: o.MinRetryBackoff, MaxRetryBackoff: o.MaxRetryBackoff, PoolSize: o.PoolSize, PipelinePoolSize: o.PipelinePoolSize,
		MaintNotificationsConfig: o.MaintNotificationsConfig, ReadBufferSize: 4096, WriteBufferSize: 4096,
		NewClient: func(server *redis.Options) *redis.Client { return to.hinting(redis.NewClient(server)) },
	})
}

// Forwarding returns a plain client that hands each command to a cluster client, so that
// a lock written for one server runs on a cluster. It keeps only its subscriptions,
// which any server of a cluster can serve.
func Forwarding(cluster *redis.ClusterClient, to Endpoint, scenario *workload.Scenario) *redis.Client {
	options := to.options(scenario)
	var dials atomic.Int64
	options.Dialer = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return to.Dial(ctx, network, to.Addrs[int(dials.Add(1))%len(to.Addrs)]) // The last one tried may be down.
	}
	client := redis.NewClient(options)
	client.AddHook(forwardHook{cluster})
	return client
}

type forwardHook struct{ cluster *redis.ClusterClient }

func (forwardHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h forwardHook) ProcessHook(own redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if IsHandshake(cmd.Name()) {
			return own(ctx, cmd)
		}
		if refuseIfTied(cmd); cmd.Name() == "script" {
			// Any primary may come to run the script. One that has missed it answers NOSCRIPT.
			_ = h.cluster.ForEachMaster(ctx, func(ctx context.Context, primary *redis.Client) error { return primary.Do(ctx, cmd.Args()...).Err() })
		}
		return h.cluster.Process(ctx, cmd)
	}
}

func (h forwardHook) ProcessPipelineHook(own redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if len(cmds) == 0 || IsHandshake(cmds[0].Name()) {
			return own(ctx, cmds)
		}
		pipe := h.cluster.Pipeline()
		if cmds[0].Name() == "multi" {
			pipe, cmds = h.cluster.TxPipeline(), cmds[1:len(cmds)-1]
		}
		for _, cmd := range cmds {
			refuseIfTied(cmd)
			_ = pipe.Process(ctx, cmd) // It only queues the command.
		}
		_, err := pipe.Exec(ctx)
		return err
	}
}

// refuseIfTied ends the run at a command that means something only on the connection of
// another. Forwarded, it would silently do nothing, and the lock would get the blame.
func refuseIfTied(cmd redis.Cmder) {
	if name := cmd.Name(); name == "watch" || name == "wait" || name == "waitaof" {
		panic("on a cluster, Config.Nodes cannot keep " + strings.ToUpper(name) + " on one connection: use Config.Clusters")
	}
}
