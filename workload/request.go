package workload

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Request is one buyer's attempt to deduct an item. Its context carries it, so
// that an engine can tie a Redis command to a worker and a step.
type Request struct {
	Worker *Worker
	// Number counts the worker's requests from 1.
	Number int
	Item   string

	work, wait time.Duration
	due        *time.Duration
	cancel     context.CancelFunc
	// life ends with the server. Work goes on after a cancellation, as code that
	// computes or blocks does, and notices it only before the write.
	life context.Context

	mu sync.Mutex
	// lockStep and storeStep are the steps of commands sent now.
	lockStep, storeStep Step
	// inside is set from the recorded acquire until the release is called.
	inside bool
	sent   []commandCount
}

type commandCount struct {
	step  Step
	node  NodeID
	count int
}

type requestKey struct{}

// RequestFrom returns the request that ctx descends from, or nil.
func RequestFrom(ctx context.Context) *Request {
	r, _ := ctx.Value(requestKey{}).(*Request)
	return r
}

// StepOn returns the step of a command that r sends to node now.
func (r *Request) StepOn(node NodeID) Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	if node == StoreNode {
		return r.storeStep
	}
	return r.lockStep
}

// CountCommand numbers, from 1, the commands that one step of r sends to a node.
func (r *Request) CountCommand(step Step, node NodeID) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.sent {
		if c := &r.sent[i]; c.step == step && c.node == node {
			c.count++
			return c.count
		}
	}
	r.sent = append(r.sent, commandCount{step, node, 1})
	return 1
}

func (r *Request) enter(current *Step, step Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*current = step
}

func (r *Request) setInside(inside bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inside = inside
}

func (r *Request) holding() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inside
}

func (r *Request) record(e history.Event) {
	e.Key = r.Item
	r.Worker.server.host.Record(r.Worker, e)
}

// serve makes the request, and returns nil if the buyer got an answer.
func (r *Request) serve(ctx context.Context) error {
	s := r.Worker.server
	r.life = ctx
	ctx, r.cancel = context.WithCancel(context.WithValue(ctx, requestKey{}, r))
	defer r.cancel()
	r.lockStep, r.storeStep = Acquire, Read
	r.Worker.current.Store(r)
	start := history.Event{Type: history.Invoke, Op: history.Deduct}
	if r.due != nil {
		start.Until, start.HasUntil = *r.due, true
	}
	r.record(start)
	r.reach(BeforeAcquire)

	id := r.Worker.Name + "." + strconv.Itoa(r.Number)
	answer := history.Event{Type: history.Fail, Op: history.Deduct}
	deduct := func(lock strategies.Lock) error {
		sale, err := s.deduct(ctx, strategies.Order{
			Store: s.store, Key: s.Prefix + StockKey(r.Item), ID: id, Lock: lock,
			Wait: r.wait, Backoff: s.backoff, Work: func(stock int64) error { return r.doWork(ctx, stock) },
		})
		if err == nil {
			answer.Type, answer.Sold, answer.Left = history.OK, sale.Sold, sale.Left
		} else if !errors.Is(err, strategies.ErrNotSold) && !errors.Is(err, strategies.ErrBusy) {
			answer.Type = history.Info
		}
		return err
	}
	var err error
	if s.locker == nil {
		err = deduct(strategies.Lock{})
	} else {
		claim := strategies.Claim{
			Key: s.Prefix + LockKey(r.Item), Wait: r.wait, Worker: r.Worker.ID.Number, Request: id, Renewed: r.renewed,
		}
		err = strategies.WithLock(ctx, r.acquire, claim, func(lock strategies.Lock) error {
			r.reach(Acquired)
			defer r.reach(BeforeRelease)
			return deduct(lock)
		})
	}
	answer.Detail = explain(err)
	r.record(answer)
	return err
}

// acquire wraps the strategy's locker so that the history shows its calls.
func (r *Request) acquire(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
	r.record(history.Event{Type: history.Invoke, Op: history.Acquire})
	lock, err := r.Worker.server.locker(ctx, claim)
	// From here on, only the lock's own goroutines talk to the lock nodes.
	r.enter(&r.lockStep, Renew)
	if err != nil {
		refusal := history.Event{Type: history.Info, Op: history.Acquire, Detail: explain(err)}
		if errors.Is(err, strategies.ErrBusy) {
			refusal.Type = history.Fail
		}
		r.record(refusal)
		return lock, err
	}
	if lock.Release == nil {
		panic("the Locker returned a Lock with no Release function")
	}
	r.record(r.promise(history.Acquire, lock.Until))
	r.setInside(true)
	release := lock.Release
	lock.Release = func(ctx context.Context) error {
		r.setInside(false)
		r.record(history.Event{Type: history.Invoke, Op: history.Release})
		r.enter(&r.lockStep, Release)
		err := release(ctx)
		r.enter(&r.lockStep, Renew)
		done := history.Event{Type: history.OK, Op: history.Release, Detail: explain(err)}
		if errors.Is(err, strategies.ErrNotHeld) {
			done.Type = history.Fail
		} else if err != nil {
			done.Type = history.Info
		}
		r.record(done)
		return err
	}
	return lock, nil
}

func (r *Request) renewed(until time.Time) {
	if r.holding() && !until.IsZero() {
		r.record(r.promise(history.Renew, until))
	}
}

func (r *Request) promise(op history.Op, until time.Time) history.Event {
	s := r.Worker.server
	e := history.Event{Type: history.OK, Op: op, Hold: int64(r.Number), HasUntil: !until.IsZero()}
	if !until.Before(strategies.NoExpiry) {
		e.Until = history.UntilRelease
	} else if e.HasUntil {
		// The host's clock is read first, so that a stall between the two
		// readings shortens the promise and never lengthens it.
		e.Until = s.host.Now()
		e.Until += min(time.Until(until), 1<<60) - s.Drift
	}
	return e
}

func (r *Request) doWork(ctx context.Context, stock int64) error {
	r.record(history.Event{Type: history.OK, Op: history.Read, Left: stock, Detail: &history.Detail{For: r.work}})
	r.reach(AfterRead)
	r.Worker.server.host.Sleep(r.life, r.Worker, r.work)
	r.reach(BeforeWrite)
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", strategies.ErrNotSold, err)
	}
	r.enter(&r.storeStep, Write)
	return nil
}

func (r *Request) reach(step Step) {
	host := r.Worker.server.host
	if extra := host.Reach(r, step); extra > 0 {
		host.Sleep(r.life, r.Worker, extra)
	}
}

func explain(err error) *history.Detail {
	if err == nil {
		return nil
	}
	return &history.Detail{Note: words.Clip(err.Error(), 200)}
}
