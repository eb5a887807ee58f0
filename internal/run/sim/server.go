package sim

import (
	"context"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/app"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// server is one process of an application server, and the app.Host of its workers.
//
// Its goroutines cannot be stopped from outside. A pause holds back their turns
// and their traffic instead, and a crash is a pause that never ends.
type server struct {
	world *world
	link  *wire.Server
	// app is set once the strategy has made its locker.
	app   *app.Server
	conns map[*conn]struct{}
	// dialled counts the connections to each node.
	dialled []int
	// blocked holds the goroutines that wait for a turn.
	blocked          map[*waiter]struct{}
	closers          []func()
	stopped, probing bool
	// postponed counts the steps that have waited for a pause to end.
	postponed time.Duration
}

// boot runs on a goroutine of its own, since a strategy's NewLocker may call Redis.
func (s *server) boot(done []int) {
	w := s.world
	endpoints := make([]wire.Endpoint, len(w.nodes))
	for node := range endpoints {
		endpoints[node] = wire.Endpoint{Node: workload.NodeID(node), Addrs: w.addrs[node : node+1], Dial: s.dial, Hint: s.hint}
	}
	server := app.NewServer(w.setup, s.link.ID, s, endpoints)
	s.OnClose(server.Close)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.awaitTurn(actor{server: s}) {
		return
	}
	s.app = server
	for i, worker := range server.Workers {
		if s.stopped {
			worker.Stop()
		}
		s.launch(worker, done[i])
	}
	if s.probing {
		s.launch(server.Prober, 0)
	}
}

// launch starts a worker after less than a round trip, so that all are rivals from the start.
func (s *server) launch(worker *app.Worker, done int) {
	w, self := s.world, actor{s, worker.ID.Number}
	w.schedule(w.now+w.transit(), s, func() {
		w.turn = self
		go func() {
			worker.Run(w.ctx, done)
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.awaitTurn(self) {
				w.director.Finished(worker.ID)
			}
		}()
	})
}

func (s *server) hint(hint *wire.Hint) {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	s.link.Expect(hint)
}

// OnClose implements app.Host. Even a crashed server's functions wait for the end of
// the run, since a process that is killed closes nothing in an orderly way.
func (s *server) OnClose(closer func()) {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	if s.world.over {
		go closer()
	} else {
		s.closers = append(s.closers, closer)
	}
}

// Now implements app.Host.
func (s *server) Now() time.Duration { return time.Since(s.world.start) }

// Record implements app.Host.
func (s *server) Record(worker *app.Worker, e history.Event) {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaitTurn(actor{s, worker.ID.Number}) {
		heartbeat.Add(1)
		e.Worker = worker.Name
		w.director.Record(e)
	}
}

// Reach implements app.Host.
func (s *server) Reach(pt plan.Point) time.Duration {
	w, self := s.world, actor{s, pt.Worker.Number}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.awaitTurn(self) {
		return 0
	}
	fate := w.director.Plan.Reach(pt)
	w.awaitTurn(self) // The fault may have been a pause or a crash.
	return fate.Delay
}

// Sleep implements app.Host.
func (s *server) Sleep(ctx context.Context, worker *app.Worker, d time.Duration) {
	w, self := s.world, actor{s, worker.ID.Number}
	w.mu.Lock()
	if !w.awaitTurn(self) || d <= 0 || ctx.Err() != nil {
		w.mu.Unlock()
		return
	}
	wake := make(chan struct{})
	w.schedule(w.now+d, s, func() {
		if ctx.Err() == nil {
			w.turn = self
			close(wake)
		}
	})
	w.mu.Unlock()
	select {
	case <-wake:
	case <-ctx.Done():
	}
}
