package sim

import (
	"context"
	"math/rand/v2"
	"net"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// world is one simulated run. It is the director.Stage.
type world struct {
	scheduler
	setup    *run.Setup
	director *director.Director
	ctx      context.Context
	// nodes and addrs are indexed by workload.NodeID.
	nodes []*simredis.Node
	addrs []string
	// servers holds the latest process of each server, and processes all of them.
	servers   map[workload.ServerID]*server
	processes []*server

	random      *rand.Rand
	watchesWire bool
	// executing is the connection whose command a node is running. pushes holds what
	// that has made the node send unasked.
	executing *conn
	pushes    []push
	changes   []wire.KeyChange

	// lockDialled says that a connection to a lock node was opened.
	lockDialled bool
	// unfit is why the simulator cannot run this lock, if it cannot.
	unfit     string
	lateCalls int
}

// giveUp ends a run that only the live engine could make.
func (w *world) giveUp(reason string) {
	if !w.over {
		w.unfit = reason
		w.director.Abort(reason)
	}
}

// refuse is the error for traffic on a closed connection. It is called with mu held.
// A retry loop that ignores both its errors and its context would spin once the run
// is over, so in the end it is parked for good.
func (w *world) refuse() error {
	const maxLateCalls = 100_000
	if w.over {
		w.lateCalls++
	}
	if w.lateCalls > maxLateCalls {
		w.mu.Unlock()
		select {}
	}
	return net.ErrClosed
}

// Start implements director.Stage.
func (w *world) Start(id workload.ServerID, done []int) {
	s := &server{
		world: w, link: w.director.Link.Join(id),
		conns: map[*conn]struct{}{}, blocked: map[*waiter]struct{}{}, dialled: make([]int, len(w.nodes)),
	}
	w.servers[id], w.processes = s, append(w.processes, s)
	w.schedule(w.now, s, func() {
		w.turn = actor{server: s}
		go s.boot(done)
	})
}

// Probe implements director.Stage.
func (w *world) Probe(id workload.ServerID) {
	s := w.servers[id]
	if s.probing = true; s.app != nil {
		s.launch(s.app.Prober, 0)
	}
}

// Stop implements director.Stage. It wakes one worker in each step.
func (w *world) Stop(id workload.ServerID) {
	s := w.servers[id]
	if s.stopped = true; s.app != nil {
		for _, worker := range s.app.Workers {
			w.schedule(w.now, s, worker.Stop)
		}
	}
}

// Cancel implements director.Stage.
func (w *world) Cancel(id workload.WorkerID, request int) {
	w.servers[id.Server].app.Workers[id.Number-1].Cancel(request)
}

// Pause implements director.Stage. The scheduler goes by the link's record of the pause.
func (w *world) Pause(workload.ServerID, time.Duration) {}

// Kill implements director.Stage. The scheduler goes by the link's record of the death.
func (w *world) Kill(workload.ServerID) {}

// End implements director.Stage.
func (w *world) End(aborted bool) {
	for id, node := range w.nodes {
		if !aborted { // Keys that have expired since the node's last command are recorded too.
			node.Tick()
			w.collect(workload.NodeID(id), nil)
		}
	}
	if len(w.nodes) > 1 && !w.lockDialled && !aborted && w.nobodyGotTheLock() {
		w.unfit = "the lock never reached its Redis nodes: a client of its own reaches simulated ones only through Config.Dial"
	}
	w.over = true
}

func (w *world) nobodyGotTheLock() bool {
	return !w.director.History.Events.Any(history.Acquire, func(e history.Event) bool { return e.Type == history.OK })
}
