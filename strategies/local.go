package strategies

import (
	"context"
	"sync"
	"time"
)

// local is one mutex per server and key, as Java's synchronized is. It is not
// for production: each further server brings a mutex of its own.
func init() {
	register(10, Strategy{
		Name:      "local",
		Summary:   "One mutex per server: Java's synchronized",
		Flaw:      "other servers do not see the mutex",
		Kind:      Fixed,
		NewLocker: func(Config) Locker { return (&localLocker{mutexes: map[string]chan struct{}{}}).acquire },
	})
}

// localLocker's mutexes are channels, so that a waiter can give up.
type localLocker struct {
	mu      sync.Mutex
	mutexes map[string]chan struct{}
}

func (l *localLocker) mutex(key string) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mutexes[key] == nil {
		l.mutexes[key] = make(chan struct{}, 1)
	}
	return l.mutexes[key]
}

func (l *localLocker) acquire(ctx context.Context, claim Claim) (Lock, error) {
	mutex := l.mutex(claim.Key)
	lock := Lock{Until: NoExpiry, Release: func(context.Context) error {
		<-mutex
		return nil
	}}
	select {
	case mutex <- struct{}{}:
		return lock, nil
	default:
	}
	var timeout <-chan time.Time
	switch claim.Wait {
	case 0:
		return Lock{}, ErrBusy
	case Forever:
	default:
		timeout = time.After(claim.Wait)
	}
	select {
	case mutex <- struct{}{}:
		return lock, nil
	case <-timeout:
		return Lock{}, ErrBusy
	case <-ctx.Done():
		return Lock{}, ctx.Err()
	}
}
