package child

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/app"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// server is the app.Host of its workers.
type server struct {
	*Job
	host *host
	seat int
	// life ends when the server is closed.
	life  context.Context
	end   context.CancelFunc
	setup run.Setup
	// client is the server's part of the adapter, if there is one.
	client *execlock.Server
	origin time.Duration
	// resumes is the proc.Now at which the latest emulated pause ends.
	resumes atomic.Int64
	// endpoints is the way to each node.
	endpoints []wire.Endpoint
	censor    *strings.Replacer
	// watched holds the steps at which a fault waits.
	watched []workload.Step
	// sender is whom a directConn's round trips are put down to. It is nil while the strategy makes its locker.
	sender atomic.Pointer[string]

	mu sync.Mutex
	// app is set once the strategy has made its locker.
	app              *app.Server
	stopped, probing bool
	closers          []func()
	questions        map[int]chan time.Duration
	asked            int
}

func newServer(h *host, seat int, job *Job) *server {
	urls := make([]string, len(job.Nodes))
	for i, n := range job.Nodes {
		urls[i] = n.URL
	}
	s := &server{Job: job, host: h, seat: seat, censor: node.Censor(urls), questions: map[int]chan time.Duration{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.setup = run.Setup{Scenario: &job.Scenario, Seed: job.Seed, Items: job.Scenario.Items(), Prefix: job.Prefix, Drift: job.Drift}
	for i := range job.Scenario.Faults {
		step, _ := job.Scenario.Faults[i].Place()
		s.watched = append(s.watched, step)
	}
	return s
}

// serve gets the server ready, and obeys its orders until they end.
func (s *server) serve(orders *queue.Queue[Order]) {
	hello, err := s.prepare()
	if err != nil {
		s.notify(Notice{Failure: err.Error()})
	} else {
		s.notify(Notice{Ready: &hello})
	}
	for order := range orders.All() {
		if err == nil {
			s.obey(order)
		}
	}
	s.close()
	s.notify(Notice{Closed: true})
}

func (s *server) prepare() (hello execlock.Hello, err error) {
	var adapter *execlock.Adapter
	if s.Adapter == "" {
		if s.setup.Strategy, err = s.host.registry.Find(s.Strategy); err != nil {
			return hello, fmt.Errorf("the server's process lacks the strategy: %w", err)
		}
	} else {
		if adapter, err = s.host.adapter(); err != nil {
			return hello, err
		} else if hello = adapter.Hello; s.OnlyHello {
			return hello, nil
		}
		if s.client, err = adapter.Open(s.Target, time.Duration(s.Scenario.TTL), time.Duration(s.Scenario.Bound)); err != nil {
			return hello, err
		}
		s.setup.Strategy = s.client.Strategy(s.Strategy)
	}
	s.host.beating.Do(func() { go s.host.beat(s.Pulse, adapter) })
	return hello, s.connect()
}

func (s *server) obey(order Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case order.Begin != nil:
		s.origin = order.Begin.Origin
		go s.boot(order.Begin.Done)
	case order.Stop || order.Probe:
		if s.stopped, s.probing = true, order.Probe; s.app != nil {
			s.windDown()
		}
	case order.Cancel != nil:
		s.app.Workers[order.Cancel.Worker-1].Cancel(order.Cancel.Request)
	case order.Pause > 0:
		if s.resumes.Store(max(s.resumes.Load(), int64(proc.Now()+order.Pause))); s.client != nil {
			s.client.Pause(order.Pause)
		}
	case order.Answer != nil:
		s.questions[order.Answer.ID] <- order.Answer.Delay
		delete(s.questions, order.Answer.ID)
	}
}

// close closes the adapter's client first, so that the workers release nothing as they end.
func (s *server) close() {
	if s.client != nil {
		s.client.Close()
	}
	s.end()
	s.mu.Lock()
	server, closers := s.app, s.closers
	s.mu.Unlock()
	for _, closer := range closers {
		closer()
	}
	if server != nil {
		server.Close()
	}
}

// awaitResume holds its caller for as long as an emulated pause lasts.
func (s *server) awaitResume() {
	for resumes := s.resumes.Load(); resumes != 0 && s.life.Err() == nil; resumes = s.resumes.Load() {
		left := time.Duration(resumes) - proc.Now()
		if left <= 0 {
			return
		}
		proc.Sleep(s.life, left)
	}
}

// boot has a goroutine of its own, since a strategy's NewLocker may call Redis.
func (s *server) boot(done []int) {
	server := app.NewServer(&s.setup, s.Server, s, s.endpoints)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sender.Store(new(s.setup.Name(workload.WorkerID{Server: s.Server})))
	if s.app = server; s.stopped {
		s.windDown()
	}
	for i, w := range server.Workers {
		go s.work(w, done[i])
	}
}

// windDown stops the workers, and starts the probe if that has been ordered.
func (s *server) windDown() {
	for _, w := range s.app.Workers {
		w.Stop()
	}
	if s.probing {
		s.sender.Store(&s.app.Prober.Name)
		go s.work(s.app.Prober, 0)
	}
}

func (s *server) work(w *app.Worker, done int) {
	w.Run(s.life, done)
	s.awaitResume()
	s.notify(Notice{Finished: w.ID.Number})
}

func (s *server) notify(n Notice) {
	n.Seat = s.seat
	s.host.notify(n)
}

// OnClose implements app.Host.
func (s *server) OnClose(closer func()) {
	s.mu.Lock()
	s.closers = append(s.closers, closer)
	s.mu.Unlock()
	s.notify(Notice{WantsClose: true})
}

// Now implements app.Host.
func (s *server) Now() time.Duration { return proc.Now() - s.origin }

// Record implements app.Host.
func (s *server) Record(w *app.Worker, e history.Event) {
	if e.Worker = w.Name; e.Detail != nil && e.Detail.Note != "" {
		e.Detail.Note = s.censor.Replace(e.Detail.Note)
	}
	s.awaitResume()
	s.host.journal.Append(s.seat, &e, s.origin)
}

// Reach implements app.Host. It waits for the harness, which does not answer a server
// that it has paused or killed.
func (s *server) Reach(pt plan.Point) time.Duration {
	if s.awaitResume(); pt.Worker == s.setup.Prober(s.Server) || !s.Trace && !slices.Contains(s.watched, pt.Step) {
		return 0
	}
	answer := make(chan time.Duration, 1)
	s.mu.Lock()
	s.asked++
	id := s.asked
	s.questions[id] = answer
	s.mu.Unlock()
	s.notify(Notice{Question: &Question{id, pt}})
	select {
	case delay := <-answer:
		return delay
	case <-s.life.Done():
		return 0
	}
}

// Sleep implements app.Host.
func (s *server) Sleep(ctx context.Context, _ *app.Worker, d time.Duration) {
	proc.Sleep(ctx, d)
	s.awaitResume()
}
