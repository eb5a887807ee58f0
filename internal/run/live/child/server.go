package child

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/app"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// server is the app.Host of its workers.
type server struct {
	*Job
	setup   run.Setup
	journal *journal.Writer
	origin  time.Duration
	// nodes holds the address and the credentials of each node.
	nodes  []redis.Options
	censor *strings.Replacer
	// watched holds the steps at which a fault waits.
	watched []workload.Step
	// sender is whom a directConn's round trips are put down to. It is nil while the strategy makes its locker.
	sender atomic.Pointer[string]

	sending sync.Mutex
	notices *gob.Encoder

	mu sync.Mutex
	// app is set once the strategy has made its locker.
	app              *app.Server
	stopped, probing bool
	closers          []func()
	questions        map[int]chan time.Duration
	asked            int
}

// ServeIfChild never returns in a process that the live engine started.
func ServeIfChild(registry strategies.Registry) {
	if os.Getenv(Variable) == "" {
		return
	}
	_ = os.Unsetenv(Variable) // An adapter may be a program that calls this too.
	logging.Disable()
	s := &server{notices: gob.NewEncoder(proc.Inherit(NoticesFile)), questions: map[int]chan time.Duration{}}
	for orders := gob.NewDecoder(proc.Inherit(OrdersFile)); ; {
		var order Order
		if orders.Decode(&order) != nil {
			os.Exit(1)
		}
		if err := s.obey(order, registry); err != nil {
			s.notify(Notice{Failure: err.Error()})
			time.Sleep(time.Minute) // The harness kills the whole group before then.
		}
	}
}

func (s *server) obey(order Order, registry strategies.Registry) error {
	if s.Job == nil {
		return s.prepare(order.Job, registry)
	}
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
	case order.Close:
		for _, closer := range s.closers {
			closer()
		}
		os.Exit(0)
	case order.Answer != nil:
		s.questions[order.Answer.ID] <- order.Answer.Delay
		delete(s.questions, order.Answer.ID)
	}
	return nil
}

func (s *server) prepare(job *Job, registry strategies.Registry) (err error) {
	s.Job, s.censor = job, node.Censor(job.URLs)
	if s.journal, err = journal.NewWriter(proc.Inherit(JournalFile)); err != nil {
		return err
	}
	go func() {
		for ; ; time.Sleep(job.Pulse) {
			s.journal.Beat()
		}
	}()
	for i := range job.Scenario.Faults {
		step, _ := job.Scenario.Faults[i].Place()
		s.watched = append(s.watched, step)
	}
	s.setup = run.Setup{Scenario: &job.Scenario, Seed: job.Seed, Items: job.Scenario.Items(), Prefix: job.Prefix, Drift: job.Drift}
	var ready Ready
	if job.Adapter != "" {
		ready, err = s.startAdapter()
	} else if s.setup.Strategy, err = registry.Find(job.Strategy); err != nil {
		err = fmt.Errorf("the server's process lacks the strategy: %w", err)
	}
	if err == nil {
		s.notify(Notice{Ready: &ready})
	}
	return err
}

func (s *server) startAdapter() (Ready, error) {
	adapter, err := execlock.Start(context.Background(), execlock.Config{
		Command: s.Adapter, URLs: s.AdapterURLs, Patience: time.Duration(s.Scenario.Bound),
	})
	if err != nil {
		return Ready{}, err
	}
	go func() {
		<-adapter.Done()
		if exit, ok := errors.AsType[*execlock.ExitError](adapter.Err()); ok {
			s.notify(Notice{AdapterExit: exit.Error()})
		} else {
			s.notify(Notice{Failure: adapter.Err().Error()})
		}
	}()
	s.setup.Strategy = strategies.Strategy{Name: s.Strategy, Kind: adapter.Hello.Kind, NewLocker: adapter.NewLocker}
	return Ready{adapter.Hello.Name, adapter.Hello.Kind}, nil
}

// boot has a goroutine of its own, since a strategy's NewLocker may call Redis.
func (s *server) boot(done []int) {
	endpoints, err := s.endpoints()
	if err != nil {
		s.notify(Notice{Failure: err.Error()})
		return
	}
	server := app.NewServer(&s.setup, s.Server, s, endpoints)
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
	w.Run(context.Background(), done)
	s.notify(Notice{Finished: w.ID.Number})
}

func (s *server) notify(n Notice) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.notices.Encode(n) // It fails only once the harness has gone.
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
	s.journal.Append(&e, s.origin)
}

// Reach implements app.Host. It waits for the harness, which does not answer a server
// that it has paused or killed.
func (s *server) Reach(pt plan.Point) time.Duration {
	if pt.Worker == s.setup.Prober(s.Server) || !s.Trace && !slices.Contains(s.watched, pt.Step) {
		return 0
	}
	answer := make(chan time.Duration, 1)
	s.mu.Lock()
	s.asked++
	id := s.asked
	s.questions[id] = answer
	s.mu.Unlock()
	s.notify(Notice{Question: &Question{id, pt}})
	return <-answer
}

// Sleep implements app.Host.
func (s *server) Sleep(ctx context.Context, _ *app.Worker, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
