package app

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// server is the workload.Host of its workers and the wire.Observer of its clients.
type server struct {
	*Job
	setup   workload.Setup
	journal *journal.Writer
	origin  time.Duration
	callers wire.Callers
	censor  *strings.Replacer
	// watched holds the places at which a fault waits.
	watched []fault.Place

	sending sync.Mutex
	notices *gob.Encoder

	mu        sync.Mutex
	workers   []*workload.Worker
	stopped   bool
	questions map[int]chan fault.Effect
	asked     int
}

// ServeIfChild never returns in a process that the live engine started.
func ServeIfChild(registry strategies.Registry) {
	if os.Getenv(Variable) == "" {
		return
	}
	_ = os.Unsetenv(Variable) // An adapter may be a program that calls this too.
	logging.Disable()
	s := &server{notices: gob.NewEncoder(proc.Inherit(NoticesFile)), questions: map[int]chan fault.Effect{}}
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
	case order.Stop:
		s.stopped = true
		for _, w := range s.workers {
			w.Stop()
		}
	case order.Cancel != nil:
		s.workers[order.Cancel.Worker-1].Cancel(order.Cancel.Request)
	case order.Answer != nil:
		s.questions[order.Answer.ID] <- order.Answer.Effect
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
		step, phase := job.Scenario.Faults[i].Place()
		s.watched = append(s.watched, fault.Place{Step: step, Phase: phase})
	}
	s.setup = workload.Setup{Scenario: &job.Scenario, Seed: job.Seed, Items: job.Scenario.Items(), Prefix: job.Prefix, Drift: job.Drift}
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
		Command: s.Adapter, URLs: s.URLs[workload.StoreNode+1:], Patience: time.Duration(s.Scenario.Bound),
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
	clients, err := s.connect()
	if err != nil {
		s.notify(Notice{Failure: err.Error()})
		return
	}
	workers := workload.NewServer(&s.setup, s.Server, s, clients).Workers
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers = workers
	for i, w := range workers {
		if s.stopped {
			w.Stop()
		}
		go s.work(w, done[i])
	}
}

func (s *server) work(w *workload.Worker, done int) {
	s.callers.Adopt(w)
	if s.Server == workload.ProbeServer {
		w.Probe(context.Background())
	} else {
		w.Run(context.Background(), done)
	}
	s.notify(Notice{Finished: w.ID.Number})
}

func (s *server) notify(n Notice) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.notices.Encode(n) // It fails only once the harness has gone.
}

func (s *server) watches(step workload.Step, phase workload.Phase) bool {
	return s.Server != workload.ProbeServer &&
		(s.Trace || slices.ContainsFunc(s.watched, func(p fault.Place) bool { return p.Phase == phase && p.Step.Covers(step) }))
}

// ask waits for the harness, which does not answer a server that it has paused or killed.
func (s *server) ask(pt fault.Point) fault.Effect {
	answer := make(chan fault.Effect, 1)
	s.mu.Lock()
	s.asked++
	id := s.asked
	s.questions[id] = answer
	s.mu.Unlock()
	s.notify(Notice{Question: &Question{id, pt}})
	return <-answer
}

// Now implements workload.Host.
func (s *server) Now() time.Duration { return proc.Now() - s.origin }

// Record implements workload.Host.
func (s *server) Record(w *workload.Worker, e history.Event) {
	if e.Worker = w.Name; e.Detail != nil && e.Detail.Note != "" {
		e.Detail.Note = s.censor.Replace(e.Detail.Note)
	}
	s.journal.Append(&e, s.origin)
}

// Reach implements workload.Host.
func (s *server) Reach(r *workload.Request, step workload.Step) time.Duration {
	if !s.watches(step, "") {
		return 0
	}
	return s.ask(fault.Point{Place: fault.Place{Step: step}, Worker: r.Worker.ID, Request: r.Number, Item: r.Item}).Delay
}

// Sleep implements workload.Host.
func (s *server) Sleep(ctx context.Context, _ *workload.Worker, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}

// Calling implements wire.Observer.
func (s *server) Calling(*wire.Call) {}

// Answered implements wire.Observer.
func (s *server) Answered(c *wire.Call) {
	if s.watches(c.Step, workload.Reply) {
		s.ask(c.Point(workload.Reply))
	}
}
