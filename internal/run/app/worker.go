package app

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Worker makes one request after another, as a thread of a service does.
type Worker struct {
	ID   workload.WorkerID
	Name string

	server  *Server
	source  *rand.PCG
	random  *rand.Rand
	current atomic.Pointer[request]
	stopped atomic.Bool
}

func newWorker(s *Server, id workload.WorkerID) *Worker {
	source := new(rand.PCG)
	return &Worker{ID: id, Name: s.Name(id), server: s, source: source, random: rand.New(source)}
}

// Run makes the worker's share of the requests, less the first done, which it
// began before a crash. Requests are dealt round-robin across the servers, so
// each has its worker, key and work whatever the timing.
//
// A server's Prober makes its probe instead.
func (w *Worker) Run(ctx context.Context, done int) {
	s := w.server
	if w == s.Prober {
		w.probe(ctx)
		return
	}
	servers, all := int(s.Scenario.Servers), int(s.Scenario.Servers*s.Scenario.Workers)
	first := (w.ID.Number-1)*servers + int(w.ID.Server) - 1
	for number := done + 1; ; number++ {
		index := first + (number-1)*all
		if index >= int(s.Scenario.Requests) {
			return
		}
		w.source.Seed(uint64(s.Seed)*0x9e3779b97f4a7c15, uint64(index)*0xbf58476d1ce4e5b9)
		r := &request{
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
		s.asked.LoadOrStore(r.Item, true)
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

// probe tries to be served on each key in turn, for the scenario's bound, and stops
// at the first key on which it is not. The newcomer buys an item of every key. Any
// other server tests its locker on the keys that it has been asked for. It buys too only
// under fencing, where the store must accept its token: a sale would add to an oversold stock.
func (w *Worker) probe(ctx context.Context) {
	s, number := w.server, 0
	bound := time.Duration(s.Scenario.Bound)
	items, try := s.Items, (*request).serve
	if w.ID.Server != run.Newcomer {
		items = nil
		for item := range s.asked.Range {
			items = append(items, item.(string))
		}
		if slices.Sort(items); s.locker == nil {
			return
		} else if s.Strategy.Kind != strategies.Fenced {
			try = (*request).tryLock
		}
	}
	for _, item := range items {
		start := s.host.Now()
		s.host.Record(w, history.Event{Type: history.Invoke, Op: history.Probe, Key: item})
		limited, cancel := context.WithTimeout(ctx, 2*bound)
		err := s.backoff.Retry(limited, bound, func() error {
			number++
			return try(&request{Worker: w, Number: number, Item: item, wait: max(0, start+bound-s.host.Now())}, limited)
		})
		cancel()
		if err != nil {
			s.host.Record(w, history.Event{Type: history.Fail, Op: history.Probe, Key: item, Detail: explain(err)})
			return
		}
		s.host.Record(w, history.Event{Type: history.OK, Op: history.Probe, Key: item})
	}
}

// Cancel cancels the context of w's request with that number, if it is still running.
func (w *Worker) Cancel(number int) {
	if r := w.current.Load(); r != nil && r.Number == number {
		r.cancel()
	}
}

// Stop keeps w from starting another request, and cancels its current one
// unless that holds the lock.
func (w *Worker) Stop() {
	w.stopped.Store(true)
	if r := w.current.Load(); r != nil && !r.inside.Load() {
		r.cancel()
	}
}
