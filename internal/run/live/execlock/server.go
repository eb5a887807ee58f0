package execlock

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Server is an application server's client of the lock library, inside an adapter.
type Server struct {
	adapter *Adapter
	// name is empty if the adapter cannot host servers, and so is all one server.
	name string
	// patience is how long past a request's own wait its answer may come before it counts as missing.
	patience time.Duration
	// paused adds up the server's emulated pauses, in nanoseconds.
	paused atomic.Int64
	// life ends when the server is closed, or with the adapter.
	life context.Context
	end  context.CancelCauseFunc

	mu    sync.Mutex
	turns map[holder]chan struct{}
}

// Open has the adapter make a client. An adapter that cannot host servers has made its only one already.
func (a *Adapter) Open(target Target, ttl, patience time.Duration) (*Server, error) {
	s := &Server{adapter: a, patience: patience, turns: map[holder]chan struct{}{}}
	if s.life, s.end = context.WithCancelCause(a.life); !a.Hello.Hosts() {
		return s, nil
	}
	a.mu.Lock()
	a.servers++
	s.name = strconv.Itoa(a.servers)
	a.mu.Unlock()
	open := &call{request: request{Op: "open", Redis: target.URLs, TTL: ttl.Milliseconds(), Topology: target.topology(), Master: target.Master}}
	r, err := await(context.Background(), s, s.send(open), helloTimeout)
	if err == nil && !r.granted() {
		err = a.refusal(r, errors.New("the adapter refused"))
	}
	if err != nil {
		s.end(ErrClosed)
		return nil, fmt.Errorf("the lock's client could not be opened: %w", err)
	}
	return s, nil
}

// Close ends the server's calls, and waits until the adapter has shut its client down.
func (s *Server) Close() {
	if s.end(ErrClosed); s.name == "" {
		return
	}
	a := s.adapter
	select {
	case <-a.send(&call{request: request{Op: "close", Server: s.name}}):
	case <-a.Done():
	}
	a.forget(s.name)
}

// Pause says that the server's traffic is being held for a time, which delays its answers.
func (s *Server) Pause(d time.Duration) { s.paused.Add(int64(d)) }

// send returns no answer, ever, once the server is closed.
func (s *Server) send(c *call) <-chan reply {
	if c.Server = s.name; s.life.Err() != nil {
		return nil
	}
	return s.adapter.send(c)
}

// await receives from ch, for wait plus the server's patience. Time for which the
// server was stopped is left out.
func await[T any](ctx context.Context, s *Server, ch <-chan T, wait time.Duration) (value T, err error) {
	start, limit := time.Now(), min(wait, strategies.Forever-s.patience)+s.patience
	pausedBefore := s.paused.Load()
	ran := func() time.Duration {
		return max(0, s.adapter.clock.between(start, time.Now())-time.Duration(s.paused.Load()-pausedBefore))
	}
	for left := limit; left > 0; left = limit - ran() {
		select {
		case value = <-ch:
			return value, nil
		case <-ctx.Done():
			return value, ctx.Err()
		case <-s.life.Done():
			return value, context.Cause(s.life)
		case <-time.After(left):
		}
	}
	return value, fmt.Errorf("the adapter gave no answer within %s", words.Duration(limit))
}
