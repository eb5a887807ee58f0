// Package director takes one run from its first request to its audit, on either
// engine, and keeps its history.
//
// A Director is not safe for concurrent use: its engine calls it, and runs its
// timers, one at a time.
package director

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// Stage is an engine's side of a run. No method may wait for a worker.
type Stage interface {
	Now() time.Duration
	After(d time.Duration, do func())

	// Start starts a fresh server, whose i-th worker has done[i] requests behind
	// it, and later calls Director.Finished for each worker that ends. The worker
	// of workload.ProbeServer probes.
	Start(server workload.ServerID, done []int)
	// Stop calls Worker.Stop on every worker of a server.
	Stop(server workload.ServerID)
	Cancel(worker workload.WorkerID, request int)
	Pause(server workload.ServerID, d time.Duration)
	// Kill returns once every event of the server has been recorded.
	Kill(server workload.ServerID)
	StrikeNode(node workload.NodeID, do workload.Action, item string, size time.Duration)

	// Audit reads the stock of every item.
	Audit() ([]int64, error)
	// End says that the history is complete.
	End()
}

type phase int

const (
	selling  phase = iota // workers make requests, and faults fire
	stopping              // waiters are cancelled, and faults heal
	probing
	ended
)

// Director is the fault.World of its plan.
type Director struct {
	Stage
	Plan    *fault.Plan
	History *history.History

	setup   *workload.Setup
	bound   time.Duration
	phase   phase
	servers []server
	byName  map[string]*worker
	// working counts the workers that have not finished, or will restart.
	working int
	// waiting counts open requests. quietSince is when one was last served or
	// arrived at an idle system, or when the work now under way will end.
	waiting     int
	quietSince  time.Duration
	longestWork time.Duration
	// probeSince is when the probe turned to its current key.
	probeSince time.Duration
	probeItem  string
}

type server struct {
	alive   bool
	workers []worker
}

type worker struct {
	name           string
	begun          int
	open, finished bool
}

// New prepares a run. The stock must be in the store before Begin.
func New(setup *workload.Setup, stage Stage) *Director {
	scenario := setup.Scenario
	d := &Director{
		Stage: stage, History: &history.History{Stock: make(map[string]int64, len(setup.Items))},
		setup: setup, bound: time.Duration(scenario.Bound),
		servers: make([]server, scenario.Servers), byName: map[string]*worker{},
	}
	for _, item := range setup.Items {
		d.History.Stock[item] = int64(scenario.Stock)
	}
	for i := range d.servers {
		workers := make([]worker, scenario.Workers)
		for j := range workers {
			workers[j].name = workload.WorkerID{Server: workload.ServerID(i + 1), Number: j + 1}.String()
			d.byName[workers[j].name] = &workers[j]
		}
		d.servers[i].workers = workers
		d.working += len(workers)
	}
	d.Plan = fault.NewPlan(setup, d)
	return d
}

// Begin starts the servers.
func (d *Director) Begin() {
	for i := range d.servers {
		d.start(workload.ServerID(i + 1))
	}
	d.when(selling, func() time.Duration {
		if d.waiting == 0 {
			return d.Now() + d.bound
		}
		return d.lastExcuse() + d.bound
	}, d.stop)
}

// lastExcuse is the time from which a lack of progress counts. A holder that a
// fault held up still has its work to do when the fault heals.
func (d *Director) lastExcuse() time.Duration {
	return max(d.quietSince, d.Plan.Healed()+d.longestWork)
}

func (d *Director) start(id workload.ServerID) {
	s := &d.servers[id-1]
	s.alive = true
	done := make([]int, len(s.workers))
	for i := range s.workers {
		done[i], s.workers[i].finished = s.workers[i].begun, false
	}
	d.Start(id, done)
}

// when calls do once the clock reaches a deadline that may keep moving, unless
// the phase ends first.
func (d *Director) when(during phase, deadline func() time.Duration, do func()) {
	if d.phase != during {
		return
	}
	if left := deadline() - d.Now(); left > 0 {
		d.After(left, func() { d.when(during, deadline, do) })
	} else {
		do()
	}
}

// Record adds an event that happens now.
func (d *Director) Record(e history.Event) {
	e.T = d.Now()
	d.Insert(e)
}

// Insert adds an event that has its time, after all others that are no later.
func (d *Director) Insert(e history.Event) {
	if d.phase == ended {
		return
	}
	events := d.History.Events
	at := len(events)
	for at > 0 && events[at-1].T > e.T {
		at--
	}
	d.History.Events = slices.Insert(events, at, e)

	switch {
	case e.Op == history.Probe && e.Type == history.Invoke:
		d.probeSince, d.probeItem = e.T, e.Key
	case e.Op == history.Read:
		d.quietSince = max(d.quietSince, e.T+e.Info().For)
		d.longestWork = max(d.longestWork, e.Info().For)
	case e.Op == history.Deduct && e.Worker != history.ProbeWorker:
		w := d.byName[e.Worker]
		if e.Type == history.OK || e.Type == history.Invoke && d.waiting == 0 {
			d.quietSince = max(d.quietSince, e.T)
		}
		if e.Type == history.Invoke {
			w.begun++
		}
		d.setOpen(w, e.Type == history.Invoke)
	}
}

func (d *Director) setOpen(w *worker, open bool) {
	if open && !w.open {
		d.waiting++
	} else if !open && w.open {
		d.waiting--
	}
	w.open = open
}

// Finished notes that a worker has no more to do.
func (d *Director) Finished(id workload.WorkerID) {
	if id.Server == workload.ProbeServer {
		d.audit()
		return
	}
	d.servers[id.Server-1].workers[id.Number-1].finished = true
	d.retire(1)
}

func (d *Director) retire(workers int) {
	if d.working -= workers; d.working > 0 {
		return
	}
	d.After(0, func() {
		d.stop()
		d.when(stopping, d.Plan.Healed, d.probe)
	})
}

// Halt ends the workload before its requests have run out.
func (d *Director) Halt() { d.stop() }

// stop ends the workload. A worker that ignores its cancellation gets one more
// bound, and is then left behind.
func (d *Director) stop() {
	if d.phase != selling {
		return
	}
	d.phase = stopping
	d.Plan.Close()
	for i, s := range d.servers {
		if s.alive {
			d.Stop(workload.ServerID(i + 1))
		}
	}
	stopped := d.Now()
	d.when(stopping, func() time.Duration { return max(stopped, d.lastExcuse()) + d.bound }, d.probe)
}

func (d *Director) probe() {
	d.phase, d.probeSince, d.probeItem = probing, d.Now(), d.setup.Items[0]
	d.Start(workload.ProbeServer, []int{0})
	d.when(probing, func() time.Duration { return d.probeSince + 3*d.bound }, func() {
		d.Kill(workload.ProbeServer)
		d.Record(history.Event{Type: history.Info, Op: history.Crash, Worker: history.ProbeWorker})
		d.Record(history.Event{
			Type: history.Fail, Op: history.Probe, Worker: history.ProbeWorker, Key: d.probeItem,
			Detail: &history.Detail{Note: "its call never returned, even when cancelled"},
		})
		d.audit()
	})
}

// audit needs no wait of its own for the network to drain: every delayed
// command had landed when the faults healed, and the probe has come since.
func (d *Director) audit() {
	if d.phase != probing {
		return
	}
	stock, err := d.Audit()
	if err != nil {
		d.Abort("the stock could not be audited: " + err.Error())
		return
	}
	for i, item := range d.setup.Items {
		d.Record(history.Event{Type: history.OK, Op: history.Audit, Key: item, Left: stock[i]})
	}
	d.end()
}

// Abort ends a run that the harness cannot finish. Every verdict is then unknown.
func (d *Director) Abort(reason string) {
	d.Record(history.Event{Type: history.Info, Op: history.Abort, Detail: &history.Detail{Note: reason}})
	d.end()
}

func (d *Director) end() {
	if d.phase != ended {
		d.phase = ended
		d.End()
	}
}
