package wire

import (
	"context"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/lockbench/lockbench/workload"
)

// Dialer connects to a node by its address.
type Dialer = func(ctx context.Context, network, addr string) (net.Conn, error)

// Endpoint is how an application server reaches one node.
type Endpoint struct {
	Node workload.NodeID
	// Addrs holds the address of the node's server, or those of its sentinels or its cluster's seeds.
	Addrs []string
	// Master is the name by which sentinels know the primary.
	Master string
	// Pool stands in for all the rest if the node is PostgreSQL.
	Pool *pgxpool.Pool
	// Dial gives a connection that is logged in and has its database selected.
	Dial Dialer
	// Username, Password and DB are for a client that is made from another's options.
	Username, Password string
	DB                 int
	// Hint, if set, is told of each command that a client made for the endpoint is about to send.
	Hint func(*Hint)
}

// NewClient returns the go-redis client that lockbench gives to strategies for a single server.
func NewClient(to Endpoint, scenario *workload.Scenario) *redis.Client {
	return to.hinting(redis.NewClient(to.options(scenario)))
}

// options keeps go-redis's defaults for resends and their back-off, scaled like the scenario.
func (to Endpoint) options(scenario *workload.Scenario) *redis.Options {
	options := &redis.Options{
		Addr: to.Addrs[0], Dialer: to.Dial, Username: to.Username, Password: to.Password, DB: to.DB, AuthEmptyPassword: true,
		Protocol: 2, DisableIdentity: true, ReadTimeout: time.Duration(scenario.Timeout),
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		// The default size depends on the machine. This one is never contended, even
		// when each worker has a renewal and a stale command under way.
		PoolSize: 4*int(scenario.Workers) + 8, PipelinePoolSize: -1,
		ReadBufferSize: 512, WriteBufferSize: 1024,
	}
	if scale := scenario.Scale; scale != 0 {
		options.MinRetryBackoff = time.Duration(scale * float64(10*time.Millisecond))
		options.MaxRetryBackoff = time.Duration(scale * float64(time.Second))
	}
	return options
}

func (to Endpoint) hinting(client *redis.Client) *redis.Client {
	if to.Hint != nil {
		client.AddHook(hintHook(to))
	}
	return client
}

type callerKey struct{}

type callerID struct{ worker, request int }

// WithCaller marks a context as that of a worker's request, for the hints.
func WithCaller(ctx context.Context, worker, request int) context.Context {
	return context.WithValue(ctx, callerKey{}, callerID{worker, request})
}

// newHint returns nil if a context is not that of a request.
func newHint(ctx context.Context, node workload.NodeID) *Hint {
	if id, known := ctx.Value(callerKey{}).(callerID); known {
		return &Hint{Worker: id.worker, Request: id.request, Node: node}
	}
	return nil
}

// hintHook is a go-redis hook that makes the link's attribution exact.
type hintHook Endpoint

func (h hintHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h hintHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		h.announce(ctx, cmd)
		return next(ctx, cmd)
	}
}

func (h hintHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if len(cmds) > 0 {
			h.announce(ctx, cmds[0])
		}
		return next(ctx, cmds)
	}
}

func (h hintHook) announce(ctx context.Context, cmd redis.Cmder) {
	const longestArg = 100
	hint, args := newHint(ctx, h.Node), cmd.Args()
	if hint == nil || IsHandshake(cmd.Name()) {
		return
	}
	for i, arg := range args[:min(len(args), len(hint.Args))] {
		text, _ := arg.(string)
		hint.Args[i] = text[:min(len(text), longestArg)]
	}
	h.Hint(hint)
}
