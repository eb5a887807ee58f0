// Package queue is a channel with no limit, for a sender that must never wait
// for a frozen process or a delayed link.
package queue

import (
	"iter"
	"sync"
)

// Queue passes values from any goroutine to one reader, in order.
type Queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	values  []T
	closed  bool
}

// New returns an empty queue.
func New[T any]() *Queue[T] {
	q := new(Queue[T])
	q.changed.L = &q.mu
	return q
}

// Put adds a value, unless the queue is closed.
func (q *Queue[T]) Put(value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.values = append(q.values, value)
		q.changed.Signal()
	}
}

// Close ends All, after the values that are already in the queue.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Signal()
}

// All yields the values as they come.
func (q *Queue[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for batch := q.take(); len(batch) > 0; batch = q.take() {
			for _, value := range batch {
				if !yield(value) {
					return
				}
			}
		}
	}
}

func (q *Queue[T]) take() (batch []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.values) == 0 && !q.closed {
		q.changed.Wait()
	}
	batch, q.values = q.values, nil
	return batch
}
