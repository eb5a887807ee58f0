package execlock

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

// holder is all that a release names, so each has one acquire at a time.
type holder struct{ worker, key string }

// Strategy returns the server's lock. Its promises are the shortest that the answers
// allow: give the finished history to DateGrants before judging it.
func (s *Server) Strategy(name string) strategies.Strategy {
	strategy := strategies.Strategy{Name: name, Kind: s.adapter.Hello.Kind, NewLocker: func(cfg strategies.Config) strategies.Locker {
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			return s.acquire(ctx, claim, cfg.TTL)
		}
	}}
	if strategy.Kind == strategies.Fenced {
		fenced, _ := strategies.Builtin().Find("fenced")
		strategy.Deduct = fenced.Deduct
	}
	return strategy
}

func (s *Server) acquire(ctx context.Context, claim strategies.Claim, ttl time.Duration) (strategies.Lock, error) {
	start := time.Now()
	// A request's name is its worker's, a dot and a number.
	h := holder{claim.Request[:max(0, strings.LastIndex(claim.Request, "."))], claim.Key}
	if err := ctx.Err(); err != nil {
		return strategies.Lock{}, err
	}
	if _, err := await(ctx, s, s.turn(h), claim.Wait); err != nil {
		return strategies.Lock{}, err
	}
	lost := make(chan struct{})
	c := &call{
		request: request{Op: "acquire", Worker: h.worker, Key: h.key, TTL: ttl.Milliseconds(), Wait: new(waitMillis(claim.Wait))},
		renewed: claim.Renewed, lose: sync.OnceFunc(func() { close(lost) }),
	}
	r, err := await(ctx, s, s.send(c), claim.Wait)
	if err != nil {
		go s.abandon(c)
		return strategies.Lock{}, err
	}
	if !r.granted() {
		s.finish(c)
		return strategies.Lock{}, s.adapter.refusal(r, strategies.ErrBusy)
	}
	lock := strategies.Lock{Release: func(ctx context.Context) error { return s.release(ctx, c) }, Lost: lost}
	if r.Token != nil {
		// The protocol has no way to tell a library that the store has refused its token.
		lock.Token, lock.Refused = *r.Token, func(int64) {}
	}
	if r.Valid != nil {
		// The answer may have been held up for any time, but not from before it was asked for.
		lock.Until = start.Add(r.validFor())
	}
	return lock, nil
}

// turn holds a value while h has no acquire under way and holds no lock.
func (s *Server) turn(h holder) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[h] == nil {
		s.turns[h] = make(chan struct{}, 1)
		s.turns[h] <- struct{}{}
	}
	return s.turns[h]
}

// abandon sees through an acquire that nobody waits for any more. The protocol
// cannot withdraw it, so a lock that it gets is released at once.
func (s *Server) abandon(acquire *call) {
	if r, _ := await(context.Background(), s, acquire.answer, strategies.Forever); r.granted() {
		_ = s.release(context.Background(), acquire)
	} else {
		s.finish(acquire)
	}
}

func (s *Server) release(ctx context.Context, acquire *call) error {
	defer s.finish(acquire)
	r, err := await(ctx, s, s.send(&call{request: request{Op: "release", Worker: acquire.Worker, Key: acquire.Key}}), 0)
	if err != nil || r.granted() {
		return err
	}
	return s.adapter.refusal(r, strategies.ErrNotHeld)
}

func (s *Server) finish(acquire *call) {
	s.adapter.mu.Lock()
	delete(s.adapter.calls, acquire.ID)
	s.adapter.mu.Unlock()
	s.turn(holder{acquire.Worker, acquire.Key}) <- struct{}{}
}

func (a *Adapter) refusal(r reply, notOK error) error {
	if r.Error != nil {
		return errors.New("the adapter answered: " + a.censor.head(*r.Error))
	}
	return notOK
}
