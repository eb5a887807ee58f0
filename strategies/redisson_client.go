package strategies

import (
	"cmp"
	"context"
	"errors"
	"math/rand" // Unlike math/rand/v2, it can be seeded, so a simulated run replays.
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Redisson's defaults. Only the timeout gives way to the scenario's.
const (
	rlockTimeout    = 3 * time.Second
	rlockRetries    = 4
	rlockFirstDelay = time.Second
	rlockLaterDelay = 2 * time.Second
)

// rlockRetriedErrors are the error replies after which Redisson sends any command again.
var rlockRetriedErrors = []string{"BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "NOREPLICAS", "READONLY", "TRYAGAIN"}

var errResponseTimeout = errors.New("no reply from Redis within the timeout")

// rlockClient sends commands as Redisson's client does, which differs from go-redis
// in one way that matters. When a command times out, its connection stays open and
// is the first to be used again. So the command may still run, and the next one
// queues behind it.
type rlockClient struct {
	// node has no timeout of its own, since go-redis would then close the connection.
	node    *redis.Client
	timeout time.Duration
	// sync is nil for a single server.
	sync *rlockSync

	mu sync.Mutex
	// free is the stack of connections that nobody is using. Each is known by its last command.
	free []*rlockCommand
}

func newRLockClient(cfg Config) *rlockClient {
	c := &rlockClient{node: cfg.Nodes[0].WithTimeout(0), timeout: cmp.Or(cfg.Timeout, rlockTimeout)}
	c.sync = newRLockSync(cfg, c)
	return c
}

// rlockCommand is a command that go-redis does not resend.
type rlockCommand struct {
	*redis.Cmd
	sent time.Time
	done chan struct{}
}

func (*rlockCommand) NoRetry() bool { return true }

// onTimeout says whether a command that has timed out is sent again.
type onTimeout bool

const (
	failOnTimeout   onTimeout = false
	resendOnTimeout onTimeout = true
)

type rlockScript struct{ source, sha string }

func newRLockScript(name string) rlockScript {
	return rlockScript{source: luaSource(name), sha: script(name).Hash()}
}

// eval runs a script, and loads it if the node lacks it.
func (c *rlockClient) eval(ctx context.Context, s rlockScript, resend onTimeout, keys []string, args ...any) *rlockCommand {
	words := []any{"evalsha", s.sha, len(keys)}
	for _, key := range keys {
		words = append(words, key)
	}
	words = append(words, args...)
	cmd := c.send(ctx, resend, words...)
	if !redis.HasErrorPrefix(cmd.Err(), "NOSCRIPT") {
		return cmd
	}
	if load := c.send(ctx, resendOnTimeout, "script", "load", s.source); load.Err() != nil {
		return load
	}
	return c.send(ctx, resend, words...)
}

// send sees a command through, even if ctx ends. It always repeats one that certainly did not run.
func (c *rlockClient) send(ctx context.Context, resend onTimeout, words ...any) *rlockCommand {
	return rlockRetry(func() *rlockCommand { return c.await(ctx, c.write(ctx, words)) }, func(cmd *rlockCommand) bool {
		return didNotRun(cmd.Err()) || resend == resendOnTimeout && errors.Is(cmd.Err(), errResponseTimeout)
	})
}

// rlockRetry repeats a call, on Redisson's schedule, for as long as again is true of its outcome.
func rlockRetry(call func() *rlockCommand, again func(*rlockCommand) bool) *rlockCommand {
	for retries, delay := 0, rlockFirstDelay; ; retries, delay = retries+1, rlockLaterDelay {
		if cmd := call(); !again(cmd) || retries == rlockRetries {
			return cmd
		}
		time.Sleep(delay - time.Duration(rand.Int63n(int64(delay/2))))
	}
}

// write takes the connection that was freed last, and puts a command on it.
func (c *rlockClient) write(ctx context.Context, words []any) *rlockCommand {
	ctx = context.WithoutCancel(ctx)
	cmd := &rlockCommand{redis.NewCmd(ctx, words...), time.Now(), make(chan struct{})}
	ahead := c.takeConnection()
	go func() {
		defer close(cmd.done)
		if ahead != nil {
			if <-ahead.done; connectionBroke(ahead.Err()) {
				cmd.SetErr(ahead.Err())
				return
			}
		}
		if c.sync != nil && cmd.Name() == "evalsha" {
			c.sync.eval(ctx, cmd)
		} else {
			_ = c.node.Process(ctx, cmd)
		}
	}()
	return cmd
}

// takeConnection returns the command that is still under way on it, if there is one.
func (c *rlockClient) takeConnection() *rlockCommand {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.free) == 0 {
		return nil
	}
	last := c.free[len(c.free)-1]
	if c.free = c.free[:len(c.free)-1]; closed(last.done) {
		return nil
	}
	return last
}

// await waits for a command's reply and then frees its connection. Redisson notices
// the loss of a connection only when the command on it times out.
func (c *rlockClient) await(ctx context.Context, cmd *rlockCommand) *rlockCommand {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.free = append(c.free, cmd)
	}()
	timeout := time.NewTimer(c.timeout)
	defer timeout.Stop()
	select {
	case <-cmd.done:
		if !connectionBroke(cmd.Err()) {
			return cmd
		}
		<-timeout.C
	case <-timeout.C:
	}
	// The command itself may still get its reply, so it cannot carry this error.
	timedOut := &rlockCommand{Cmd: redis.NewCmd(ctx, cmd.Args()...)}
	timedOut.SetErr(errResponseTimeout)
	return timedOut
}

func didNotRun(err error) bool {
	if reply, ok := errors.AsType[redis.Error](err); ok {
		code, _, _ := strings.Cut(reply.Error(), " ")
		return slices.Contains(rlockRetriedErrors, code)
	}
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial" || errors.Is(err, redis.ErrPoolTimeout)
}

func connectionBroke(err error) bool {
	_, isReply := errors.AsType[redis.Error](err)
	return err != nil && !isReply && !didNotRun(err) && !errors.Is(err, redis.ErrClosed)
}
