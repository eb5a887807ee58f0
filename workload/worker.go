package workload

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/history"
)

// Worker makes one request after another, as a thread of a service does.
type Worker struct {
	ID   WorkerID
	Name string

	server  *Server
	source  *rand.PCG
	random  *rand.Rand
	current atomic.Pointer[Request]
	stopped atomic.Bool
}

func newWorker(s *Server, id WorkerID) *Worker {
	source := new(rand.PCG)
	return &Worker{ID: id, Name: id.String(), server: s, source: source, random: rand.New(source)}
}

// Run makes the worker's share of the requests, less the first done, which it
// began before a crash. Requests are dealt round-robin across the servers, so
// each has its worker, key and work whatever the timing.
func (w *Worker) Run(ctx context.Context, done int) {
	s := w.server
	servers, all := int(s.Scenario.Servers), int(s.Scenario.Servers*s.Scenario.Workers)
	first := (w.ID.Number-1)*servers + int(w.ID.Server) - 1
	for number := done + 1; ; number++ {
		index := first + (number-1)*all
		if index >= int(s.Scenario.Requests) {
			return
		}
		w.source.Seed(uint64(s.Seed)*0x9e3779b97f4a7c15, uint64(index)*0xbf58476d1ce4e5b9)
		r := &Request{
			Worker: w, Number: number, Item: w.pickItem(),
			work: s.Scenario.Work.Draw(w.random), wait: time.Duration(s.Scenario.Wait),
		}
		if rate := s.Scenario.Rate; rate > 0 {
			r.due = new(time.Duration(float64(index) / float64(rate) * float64(time.Second)))
			s.host.Sleep(ctx, w, *r.due-s.host.Now())
		}
		if w.stopped.Load() || ctx.Err() != nil {
			return
		}
		_ = r.serve(ctx)
	}
}

func (w *Worker) pickItem() string {
	items, hot := w.server.Items, float64(w.server.Scenario.Hot)
	switch {
	case len(items) == 1 || w.random.Float64() < hot:
		return items[0]
	case hot > 0:
		items = items[1:]
	}
	return items[w.random.IntN(len(items))]
}

// Probe plays the newcomer: it tries to be served on each key in turn, for the
// scenario's bound, and stops at the first key on which it is not.
func (w *Worker) Probe(ctx context.Context) {
	s, number := w.server, 0
	bound := time.Duration(s.Scenario.Bound)
	for _, item := range s.Items {
		start := s.host.Now()
		s.host.Record(w, history.Event{Type: history.Invoke, Op: history.Probe, Key: item})
		limited, cancel := context.WithTimeout(ctx, 2*bound)
		err := s.backoff.Retry(limited, bound, func() error {
			number++
			return (&Request{Worker: w, Number: number, Item: item, wait: max(0, start+bound-s.host.Now())}).serve(limited)
		})
		cancel()
		if err != nil {
			s.host.Record(w, history.Event{Type: history.Fail, Op: history.Probe, Key: item, Detail: explain(err)})
			return
		}
		s.host.Record(w, history.Event{Type: history.OK, Op: history.Probe, Key: item})
	}
}

// Current returns the request that w is making or last made, or nil.
func (w *Worker) Current() *Request { return w.current.Load() }

// Cancel cancels the context of w's request with that number, if it is still running.
func (w *Worker) Cancel(number int) {
	if r := w.Current(); r != nil && r.Number == number {
		r.cancel()
	}
}

// Stop keeps w from starting another request, and cancels its current one
// unless that holds the lock.
func (w *Worker) Stop() {
	w.stopped.Store(true)
	if r := w.Current(); r != nil && !r.holding() {
		r.cancel()
	}
}
