package sim

import (
	"context"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// server is one life of an application server. It is the workload.Host of its
// workers and the wire.Observer of its clients.
//
// Its goroutines cannot be stopped from outside. A pause holds back their turns
// and their traffic instead, and a crash is a pause that never ends.
type server struct {
	world       *world
	id          workload.ServerID
	app         *workload.Server
	clients     []*redis.Client
	conns       map[*conn]struct{}
	blocked     map[*waiter]struct{}
	callers     wire.Callers
	pausedUntil time.Duration
	dead        bool
	stopped     bool
}

func (s *server) running(now time.Duration) bool { return !s.dead && s.pausedUntil <= now }

func newServer(w *world, id workload.ServerID) *server {
	s := &server{world: w, id: id, conns: map[*conn]struct{}{}, blocked: map[*waiter]struct{}{}}
	for node := range w.nodes {
		tap := &wire.Tap{Server: id, Node: workload.NodeID(node), Callers: &s.callers, Observer: s}
		dialled := 0
		client := redis.NewClient(wire.Options(redis.Options{
			// A host name would start the resolver, which cannot cross bubbles.
			Addr: "127.0.0.1:6379",
			Dialer: func(context.Context, string, string) (net.Conn, error) {
				w.mu.Lock()
				defer w.mu.Unlock()
				dialled++
				return newConn(s, tap, dialled), nil
			},
		}, w.setup.Scenario))
		client.AddHook(tap)
		s.clients = append(s.clients, client)
	}
	return s
}

// boot runs on a goroutine of its own, since a strategy's NewLocker may call Redis.
func (s *server) boot(done []int) {
	w := s.world
	app := workload.NewServer(w.setup, s.id, s, s.clients)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.awaitTurn(actor{server: s}, 0) {
		return
	}
	s.app = app
	for i, worker := range app.Workers {
		if s.stopped {
			worker.Stop()
		}
		// The stagger is less than a round trip, so that all are rivals from the start.
		w.schedule(w.now+w.transit(), s, func() {
			w.turn = actor{s, worker}
			go s.work(worker, done[i])
		})
	}
}

func (s *server) work(worker *workload.Worker, done int) {
	w := s.world
	s.callers.Adopt(worker)
	if s.id == workload.ProbeServer {
		worker.Probe(w.ctx)
	} else {
		worker.Run(w.ctx, done)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaitTurn(actor{s, worker}, 0) {
		w.director.Finished(worker.ID)
	}
}

// Now implements workload.Host.
func (s *server) Now() time.Duration { return time.Since(s.world.start) }

// Record implements workload.Host.
func (s *server) Record(worker *workload.Worker, e history.Event) {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaitTurn(actor{s, worker}, 0) {
		e.Worker = worker.Name
		w.record(e)
	}
}

// Reach implements workload.Host.
func (s *server) Reach(r *workload.Request, step workload.Step) time.Duration {
	return s.reach(actor{s, r.Worker}, fault.Point{Place: fault.Place{Step: step}, Worker: r.Worker.ID, Request: r.Number, Item: r.Item})
}

func (s *server) reach(a actor, pt fault.Point) time.Duration {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.awaitTurn(a, pt.Node) {
		return 0
	}
	effect := w.director.Plan.Reach(pt)
	w.awaitTurn(a, pt.Node) // The fault may have been a pause or a crash.
	return effect.Delay
}

// Sleep implements workload.Host.
func (s *server) Sleep(ctx context.Context, worker *workload.Worker, d time.Duration) {
	w, a := s.world, actor{s, worker}
	w.mu.Lock()
	if !w.awaitTurn(a, 0) || d <= 0 || ctx.Err() != nil {
		w.mu.Unlock()
		return
	}
	wake := make(chan struct{})
	w.schedule(w.now+d, s, func() {
		if ctx.Err() == nil {
			w.turn = a
			close(wake)
		}
	})
	w.mu.Unlock()
	select {
	case <-wake:
	case <-ctx.Done():
	}
}

func (s *server) actorOf(c *wire.Call) actor {
	if c == nil || c.Request == nil {
		return actor{server: s}
	}
	return actor{s, c.Request.Worker}
}

// Calling implements wire.Observer. A call needs no turn, since the scheduler
// sorts what is written, but it must not begin while its server is stopped.
func (s *server) Calling(c *wire.Call) {
	w := s.world
	w.mu.Lock()
	if !s.running(w.now) && !s.running(s.Now()) {
		w.awaitTurn(s.actorOf(c), c.Node())
	}
	if w.over {
		w.lateCalls++
	}
	spinning := w.lateCalls > maxLateCalls
	w.mu.Unlock()
	if spinning {
		select {}
	}
}

// maxLateCalls stops a retry loop that ignores both its errors and its context
// from spinning once the run is over.
const maxLateCalls = 100_000

// Answered implements wire.Observer.
func (s *server) Answered(c *wire.Call) {
	if s.world.watchesWire {
		s.reach(s.actorOf(c), c.Point(workload.Reply))
	}
}
