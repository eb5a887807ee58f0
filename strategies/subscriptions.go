package strategies

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// subscriptions lets the waiters of one server share a subscription to each
// channel, as Redisson does. Each message wakes one of them, now or later.
type subscriptions struct {
	node    redis.UniversalClient
	timeout time.Duration
	backoff Backoff

	mu   sync.Mutex
	open map[string]*subscription
}

type subscription struct {
	channel string
	waiters int
	stop    context.CancelFunc
	// settled is closed once the node has confirmed the subscription, or err says why it has not.
	settled chan struct{}
	err     error
	// awaiting counts the waiters that have had to wait for that.
	awaiting atomic.Int64
	// messages holds one value for each message that has woken nobody yet.
	messages chan struct{}
}

func newSubscriptions(node redis.UniversalClient, timeout time.Duration, backoff Backoff) *subscriptions {
	return &subscriptions{node: node, timeout: timeout, backoff: backoff, open: map[string]*subscription{}}
}

func (s *subscriptions) join(channel string) *subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := s.open[channel]
	if sub == nil {
		ctx, stop := context.WithCancel(context.Background())
		sub = &subscription{channel: channel, stop: stop, settled: make(chan struct{}), messages: make(chan struct{}, math.MaxInt32)}
		s.open[channel] = sub
		go s.listen(ctx, sub)
	}
	sub.waiters++
	return sub
}

func (s *subscriptions) leave(sub *subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.waiters--; sub.waiters == 0 {
		s.end(sub)
	}
}

// end needs s.mu. Whoever joins afterwards subscribes afresh.
func (s *subscriptions) end(sub *subscription) {
	if sub.stop(); s.open[sub.channel] == sub {
		delete(s.open, sub.channel)
	}
}

// listen fails all the waiters if the first SUBSCRIBE fails. When the connection breaks
// later, go-redis subscribes again, and what was published in between wakes nobody.
func (s *subscriptions) listen(ctx context.Context, sub *subscription) {
	pubsub := s.node.Subscribe(ctx, sub.channel)
	context.AfterFunc(ctx, func() { _ = pubsub.Close() })
	if _, sub.err = pubsub.ReceiveTimeout(ctx, s.timeout); sub.err != nil {
		s.mu.Lock()
		s.end(sub)
		s.mu.Unlock()
	}
	close(sub.settled)
	for ctx.Err() == nil {
		if _, err := pubsub.ReceiveMessage(ctx); err == nil {
			sub.messages <- struct{}{}
		} else {
			_ = sleep(ctx, time.Duration(s.backoff), nil)
		}
	}
}

// await waits until the node has confirmed the subscription. The waiters then go
// on a nanosecond apart, so that a simulated run replays.
func (sub *subscription) await(ctx context.Context, limit time.Duration) error {
	if closed(sub.settled) {
		return sub.err
	}
	ahead := sub.awaiting.Add(1) - 1
	if err := sleep(ctx, limit, sub.settled); err != nil {
		return err
	} else if !closed(sub.settled) {
		return errors.New("the subscription was not confirmed in time")
	}
	time.Sleep(time.Duration(ahead))
	return sub.err
}

// next waits for a message, for at most limit. A waiter that is cancelled leaves the message to another.
func (sub *subscription) next(ctx context.Context, limit time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-sub.messages:
	case <-timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
