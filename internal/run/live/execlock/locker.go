package execlock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// holder is all that a release names, so each has one acquire at a time.
type holder struct{ worker, key string }

// call is a request that has been sent.
type call struct {
	holder
	id     int64
	answer <-chan reply
}

// NewLocker is a Strategy's NewLocker. Its promises are the shortest that the
// answers allow: give the finished history to DateGrants before judging it.
func (a *Adapter) NewLocker(cfg strategies.Config) strategies.Locker {
	return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
		return a.acquire(ctx, claim, cfg.TTL)
	}
}

func (a *Adapter) acquire(ctx context.Context, claim strategies.Claim, ttl time.Duration) (strategies.Lock, error) {
	start := time.Now()
	// A request's name is its worker's, a dot and a number.
	h := holder{claim.Request[:max(0, strings.LastIndex(claim.Request, "."))], claim.Key}
	if err := ctx.Err(); err != nil {
		return strategies.Lock{}, err
	}
	if _, err := await(ctx, a, a.turn(h), claim.Wait); err != nil {
		return strategies.Lock{}, err
	}
	c := a.send(h, request{Op: "acquire", TTL: ttl.Milliseconds(), Wait: new(waitMillis(claim.Wait))}, claim.Renewed)
	r, err := await(ctx, a, c.answer, claim.Wait)
	if err != nil {
		go a.abandon(c)
		return strategies.Lock{}, err
	}
	if !r.granted() {
		a.finish(c)
		return strategies.Lock{}, a.refusal(r, strategies.ErrBusy)
	}
	lock := strategies.Lock{Release: func(ctx context.Context) error { return a.release(ctx, c) }}
	if r.Valid != nil {
		// The answer may have been held up for any time, but not from before it was asked for.
		lock.Until = start.Add(r.validFor())
	}
	return lock, nil
}

// turn holds a value while h has no acquire under way and holds no lock.
func (a *Adapter) turn(h holder) chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turns[h] == nil {
		a.turns[h] = make(chan struct{}, 1)
		a.turns[h] <- struct{}{}
	}
	return a.turns[h]
}

// abandon sees through an acquire that nobody waits for any more. The protocol
// cannot withdraw it, so a lock that it gets is released at once.
func (a *Adapter) abandon(c call) {
	if r, _ := await(context.Background(), a, c.answer, strategies.Forever); r.granted() {
		_ = a.release(context.Background(), c)
	} else {
		a.finish(c)
	}
}

func (a *Adapter) release(ctx context.Context, acquire call) error {
	defer a.finish(acquire)
	r, err := await(ctx, a, a.send(acquire.holder, request{Op: "release"}, nil).answer, 0)
	if err != nil || r.granted() {
		return err
	}
	return a.refusal(r, strategies.ErrNotHeld)
}

func (a *Adapter) finish(acquire call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.renewals, acquire.id)
	a.turns[acquire.holder] <- struct{}{}
}

func (a *Adapter) refusal(r reply, notOK error) error {
	if r.Error != nil {
		return errors.New("the adapter answered: " + a.censor.head(*r.Error))
	}
	return notOK
}

func (a *Adapter) send(h holder, req request, renewed func(time.Time)) call {
	answer := make(chan reply, 1)
	a.mu.Lock()
	a.lastID++
	req.ID, req.Worker, req.Key = a.lastID, h.worker, h.key
	a.pending[req.ID] = answer
	if renewed != nil {
		a.renewals[req.ID] = renewed
	}
	a.mu.Unlock()
	// The write blocks if the adapter has stopped reading. If it fails, the
	// adapter's exit or its missing answer says more than the error would.
	go func() { _ = json.NewEncoder(a.stdin).Encode(req) }()
	return call{h, req.ID, answer}
}

// await receives from ch, for wait plus the adapter's patience.
func await[T any](ctx context.Context, a *Adapter, ch <-chan T, wait time.Duration) (value T, err error) {
	start, limit := time.Now(), min(wait, strategies.Forever-a.patience)+a.patience
	for left := limit; left > 0; left = limit - a.clock.between(start, time.Now()) {
		select {
		case value = <-ch:
			return value, nil
		case <-ctx.Done():
			return value, ctx.Err()
		case <-a.Done():
			return value, a.Err()
		case <-time.After(left):
		}
	}
	return value, fmt.Errorf("the adapter gave no answer within %s", words.Duration(limit))
}
