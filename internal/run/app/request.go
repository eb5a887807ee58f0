package app

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// request is one buyer's attempt to deduct an item.
type request struct {
	Worker *Worker
	// Number counts the worker's requests from 1.
	Number int
	Item   string

	// id is unique across all servers.
	id         string
	work, wait time.Duration
	due        *time.Duration
	cancel     context.CancelFunc
	// serverCtx ends with the server, and not with the request. Work goes on after a
	// cancellation, as code that computes or blocks does, and notices it only before the write.
	serverCtx context.Context
	// inside is set from the recorded acquire until the release is called.
	inside atomic.Bool
}

func (r *request) record(e history.Event) {
	e.Key = r.Item
	r.Worker.server.host.Record(r.Worker, e)
}

// begin returns the request's own context.
func (r *request) begin(serverCtx context.Context) (ctx context.Context) {
	r.serverCtx, r.id = serverCtx, r.Worker.Name+"."+strconv.Itoa(r.Number)
	ctx, r.cancel = context.WithCancel(wire.WithCaller(serverCtx, r.Worker.ID.Number, r.Number))
	r.Worker.current.Store(r)
	return ctx
}

func (r *request) claim() strategies.Claim {
	return strategies.Claim{Key: r.Worker.server.LockKey(r.Item), Wait: r.wait, Worker: r.Worker.ID.Number, Request: r.id, Renewed: r.renewed}
}

// tryLock takes the lock and releases it, and sells nothing.
func (r *request) tryLock(ctx context.Context) error {
	ctx = r.begin(ctx)
	defer r.cancel()
	return strategies.WithLock(ctx, r.acquire, r.claim(), func(strategies.Lock) error { return nil })
}

// serve makes the request, and returns nil if the buyer got an answer.
func (r *request) serve(ctx context.Context) error {
	s := r.Worker.server
	ctx = r.begin(ctx)
	defer r.cancel()
	start := history.Event{Type: history.Invoke, Op: history.Deduct}
	if r.due != nil {
		start.Until, start.HasUntil = *r.due, true
	}
	r.record(start)
	r.reach(workload.BeforeAcquire)

	answer := history.Event{Type: history.Fail, Op: history.Deduct}
	deduct := func(lock strategies.Lock) error {
		order := strategies.Order{
			ID: r.id, Lock: lock, Wait: r.wait, Backoff: s.backoff,
			Work: func(stock int64) error { return r.doWork(ctx, stock, lock.Lost) },
		}
		s.store.Address(&order, r.Item)
		sale, err := s.deduct(ctx, order)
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
		err = strategies.WithLock(ctx, r.acquire, r.claim(), func(lock strategies.Lock) error {
			r.reach(workload.Acquired)
			return deduct(lock)
		})
	}
	answer.Detail = explain(err)
	r.record(answer)
	return err
}

// acquire wraps the strategy's locker so that the history shows its calls.
func (r *request) acquire(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
	r.record(history.Event{Type: history.Invoke, Op: history.Acquire})
	lock, err := r.Worker.server.locker(ctx, claim)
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
	r.inside.Store(true)
	release := lock.Release
	lock.Release = func(ctx context.Context) error { return r.release(ctx, release) }
	return lock, nil
}

// release does nothing if the deduction has released the lock already.
func (r *request) release(ctx context.Context, release func(context.Context) error) error {
	if !r.inside.Load() {
		return nil
	}
	r.reach(workload.BeforeRelease)
	r.inside.Store(false)
	r.record(history.Event{Type: history.Invoke, Op: history.Release})
	err := release(ctx)
	done := history.Event{Type: history.OK, Op: history.Release, Detail: explain(err)}
	if errors.Is(err, strategies.ErrNotHeld) {
		done.Type = history.Fail
	} else if err != nil {
		done.Type = history.Info
	}
	r.record(done)
	return err
}

func (r *request) renewed(until time.Time) {
	if r.inside.Load() && !until.IsZero() {
		r.record(r.promise(history.Renew, until))
	}
}

func (r *request) promise(op history.Op, until time.Time) history.Event {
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

var errWarned = fmt.Errorf("%w: the lock told its holder that it was lost", strategies.ErrNotSold)

// doWork is all that lies between a deduction's read and its write.
func (r *request) doWork(ctx context.Context, stock int64, lost <-chan struct{}) error {
	r.record(history.Event{Type: history.OK, Op: history.Read, Left: stock, Detail: &history.Detail{For: r.work}})
	r.reach(workload.AfterRead)
	r.Worker.server.host.Sleep(r.serverCtx, r.Worker, r.work)
	if lost != nil {
		select {
		case <-lost:
			return errWarned
		default:
			r.reach(workload.AfterCheck)
		}
	}
	r.reach(workload.BeforeWrite)
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", strategies.ErrNotSold, err)
	}
	return nil
}

func (r *request) reach(step workload.Step) {
	host := r.Worker.server.host
	if extra := host.Reach(plan.Point{Place: plan.Place{Step: step}, Worker: r.Worker.ID, Request: r.Number, Item: r.Item}); extra > 0 {
		host.Sleep(r.serverCtx, r.Worker, extra)
	}
}

func explain(err error) *history.Detail {
	if err == nil {
		return nil
	}
	return &history.Detail{Note: words.Clip(err.Error(), 200)}
}
