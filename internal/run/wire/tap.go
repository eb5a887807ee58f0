package wire

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// Call is one command or pipeline, through all of its resends.
type Call struct {
	// Request is nil for a command that no worker is known to have caused.
	Request *workload.Request
	Step    workload.Step
	// Number counts the times that the step has sent to this node, this one included.
	Number int

	tap      *Tap
	args     []any
	finished bool
	// goroutine is set by an Exact tap.
	goroutine string
}

// Observer is told of each call on the goroutine that makes it, and may block it.
type Observer interface {
	Calling(*Call)
	// Answered is not called for a call that got no reply.
	Answered(*Call)
}

// Tap is a go-redis hook for the client between one server and one node. The
// hook sees the context but not the resends, and the connection the reverse, so
// the connection claims a call when it writes it.
type Tap struct {
	Server workload.ServerID
	Node   workload.NodeID
	// Callers finds the request of a command whose context has none.
	Callers  *Callers
	Observer Observer
	// Exact tells apart equal commands that are under way at once, at some cost.
	// It is not needed where calls enter the pool one at a time.
	Exact bool

	mu sync.Mutex
	// unsent holds the calls that are on no connection: new ones last.
	unsent []*Call
	strays int
}

// Node is where the call goes.
func (c *Call) Node() workload.NodeID { return c.tap.Node }

// Point is where the call stands at a phase.
func (c *Call) Point(phase workload.Phase) fault.Point {
	pt := fault.Point{
		Place:  fault.Place{Step: c.Step, Phase: phase, Command: c.Number},
		Worker: workload.WorkerID{Server: c.tap.Server}, Node: c.tap.Node,
	}
	if r := c.Request; r != nil {
		pt.Worker, pt.Request, pt.Item = r.Worker.ID, r.Number, r.Item
	}
	return pt
}

// Claim returns the call that a connection is about to write as payload, or nil
// for what passes no hook: a subscription, or the rest of a long pipeline.
func (t *Tap) Claim(payload []byte) *Call {
	goroutine := t.goroutine()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, c := range slices.Backward(t.unsent) {
		if c.goroutine != goroutine || !c.matches(payload) {
			continue
		}
		t.unsent = slices.Delete(t.unsent, i, i+1)
		if c.Request != nil {
			c.Number = c.Request.CountCommand(c.Step, t.Node)
		} else {
			t.strays++
			c.Number = t.strays
		}
		return c
	}
	return nil
}

// goroutine relies on go-redis writing a command on the goroutine that made it.
func (t *Tap) goroutine() string {
	if t.Exact {
		return currentGoroutine()
	}
	return ""
}

func (c *Call) matches(payload []byte) bool {
	written := unsafe.String(unsafe.SliceData(payload), len(payload)) // A copy would cost a tenth of a simulated run.
	for _, arg := range c.args[:min(len(c.args), 6)] {
		if text, ok := arg.(string); ok && len(text) < 100 && !strings.Contains(written, text) {
			return false
		}
	}
	return true
}

// Dropped says that the call's connection has closed, so go-redis may resend it.
func (c *Call) Dropped() {
	t := c.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	if !c.finished && !slices.Contains(t.unsent, c) {
		t.unsent = slices.Insert(t.unsent, 0, c)
	}
}

// DialHook implements redis.Hook.
func (t *Tap) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessHook implements redis.Hook.
func (t *Tap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		// go-redis holds a mutex during a subscriber's handshake, so it must not block.
		if args := cmd.Args(); len(args) == 0 || args[0] == "hello" {
			return next(ctx, cmd)
		}
		c := t.begin(ctx, cmd)
		return t.end(c, next(ctx, cmd))
	}
}

// ProcessPipelineHook implements redis.Hook.
func (t *Tap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if len(cmds) == 0 || cmds[0].Name() == "select" {
			return next(ctx, cmds)
		}
		c := t.begin(ctx, cmds[0])
		return t.end(c, next(ctx, cmds))
	}
}

func (t *Tap) begin(ctx context.Context, cmd redis.Cmder) *Call {
	c := &Call{Request: workload.RequestFrom(ctx), Step: workload.Renew, tap: t, args: cmd.Args(), goroutine: t.goroutine()}
	if c.Request == nil {
		c.Request = t.Callers.current()
	}
	if c.Request != nil {
		c.Step = c.Request.StepOn(t.Node)
	} else if t.Node == workload.StoreNode {
		c.Step = workload.Write
	}
	t.Observer.Calling(c)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsent = append(t.unsent, c)
	return c
}

func (t *Tap) end(c *Call, err error) error {
	t.mu.Lock()
	c.finished = true
	if i := slices.Index(t.unsent, c); i >= 0 {
		t.unsent = slices.Delete(t.unsent, i, i+1)
	}
	t.mu.Unlock()
	if _, fromRedis := errors.AsType[redis.Error](err); fromRedis || err == nil {
		t.Observer.Answered(c)
	}
	return err
}
