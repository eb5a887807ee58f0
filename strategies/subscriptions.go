package strategies

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// subscriptions lets the waiters of one server share a subscription to each
// channel. A message wakes one of them, since only one can get the lock.
type subscriptions struct {
	node    *redis.Client
	backoff Backoff

	mu   sync.Mutex
	open map[string]*subscription
}

type subscription struct {
	channel string
	waiters int
	wake    chan struct{}
	stop    context.CancelFunc
}

func newSubscriptions(node *redis.Client, backoff Backoff) *subscriptions {
	return &subscriptions{node: node, backoff: backoff, open: map[string]*subscription{}}
}

func (s *subscriptions) join(channel string) *subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := s.open[channel]
	if sub == nil {
		ctx, stop := context.WithCancel(context.Background())
		sub = &subscription{channel: channel, wake: make(chan struct{}, 1), stop: stop}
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
		delete(s.open, sub.channel)
		sub.stop()
	}
}

// listen also signals each confirmed subscription, because a release may have
// been published just before it, or while the connection was down.
func (s *subscriptions) listen(ctx context.Context, sub *subscription) {
	pubsub := s.node.Subscribe(ctx, sub.channel)
	context.AfterFunc(ctx, func() { _ = pubsub.Close() })
	for {
		if _, err := pubsub.Receive(ctx); err == nil {
			sub.signal()
		} else if sleep(ctx, time.Duration(s.backoff), nil) != nil {
			return
		} else if _, refused := errors.AsType[redis.Error](err); refused {
			// go-redis subscribes again by itself only after a broken connection.
			_ = pubsub.Subscribe(ctx, sub.channel)
		}
	}
}

func (sub *subscription) signal() {
	select {
	case sub.wake <- struct{}{}:
	default:
	}
}
