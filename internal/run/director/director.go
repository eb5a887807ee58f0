// Package director takes one run from its first request to its audit, on either
// engine, and keeps its history. A run has four phases:
//
//  1. Selling: the workers make their requests, and faults fire.
//  2. Stopping: any buyers who still wait are sent away, and the faults heal.
//  3. Probing: a fresh server tries to be served, and then each surviving one does.
//  4. The audit of the stock.
//
// A Director is not safe for concurrent use: its engine calls it, and runs its
// timers, one at a time.
package director

import (
	"cmp"
	"context"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/store"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// Stage is an engine's side of a run. No method may wait for a worker.
type Stage interface {
	Now() time.Duration
	After(d time.Duration, do func())

	// Start starts a fresh process of a server, whose i-th worker has done[i]
	// requests behind it. The engine calls Director.Finished for each worker that ends.
	Start(server workload.ServerID, done []int)
	// Probe has a server make its probe, once it has started.
	Probe(server workload.ServerID)
	// Stop calls Worker.Stop on every worker of a server.
	Stop(server workload.ServerID)
	Cancel(worker workload.WorkerID, request int)
	// Pause and Kill follow the link's own part in them. Kill returns once every
	// event of the server has been recorded.
	Pause(server workload.ServerID, d time.Duration)
	Kill(server workload.ServerID)
	Node(aim plan.Aim) fault.Node

	Store() store.Store
	// End says that the run is over. It may record last events, unless the run was aborted.
	End(aborted bool)
}

type phase int

const (
	selling phase = iota
	stopping
	probing
	ended
)

// Director is the plan.World of its plan and the wire.World of its link.
type Director struct {
	Stage
	Plan    *plan.Plan
	Link    *wire.Link
	History *history.History
	// MaxEvents is the size of history at which the run is given up.
	MaxEvents int

	setup   *run.Setup
	bound   time.Duration
	phase   phase
	servers []server
	byName  map[string]*worker
	// working counts the workers that have not finished, or will restart.
	working  int
	recorded int
	service  service
	probe    probe
}

// maxEvents keeps the longest run, with its checking, within 8 GB.
const maxEvents = 150_000_000

// New prepares a run.
func New(setup *run.Setup, stage Stage) *Director {
	scenario := setup.Scenario
	d := &Director{
		Stage: stage, setup: setup, bound: time.Duration(scenario.Bound),
		History: &history.History{
			Stock: make(map[string]int64, len(setup.Items)), TTL: time.Duration(scenario.TTL), Handoff: handoffLimit(scenario),
		},
		MaxEvents: min(2_000_000+100*(1+setup.LockNodes())*int(scenario.Requests), maxEvents),
		servers:   make([]server, scenario.Servers), byName: map[string]*worker{},
	}
	for _, item := range setup.Items {
		d.History.Stock[item] = int64(scenario.Stock)
	}
	for i := range d.servers {
		workers := make([]worker, scenario.Workers)
		for j := range workers {
			workers[j].name = setup.Name(workload.WorkerID{Server: workload.ServerID(i + 1), Number: j + 1})
			d.byName[workers[j].name] = &workers[j]
		}
		d.servers[i].workers = workers
		d.working += len(workers)
	}
	d.Plan = plan.New(setup, d)
	d.Link = wire.New(setup, d, d.Plan)
	return d
}

// handoffLimit is how long a buyer may wait for a free lock: half the TTL, and at
// least two seconds. A scenario that makes waiters sleep for longer must allow for that.
func handoffLimit(s *workload.Scenario) time.Duration {
	return max(time.Duration(s.TTL)/2, time.Duration(float64(2*time.Second)*cmp.Or(s.Scale, 1)), 2*time.Duration(s.Retry+10*s.Latency))
}

// Seed puts the stock in the store. Call it before Begin.
func (d *Director) Seed(ctx context.Context) error { return d.Store().Seed(ctx) }

// Begin starts the faults' timers and the servers.
func (d *Director) Begin() {
	d.Plan.Begin()
	for i := range d.servers {
		d.start(workload.ServerID(i + 1))
	}
	d.when(selling, d.stallDeadline, d.declareStall)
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

// Finished notes that a worker has no more to do.
func (d *Director) Finished(id workload.WorkerID) {
	if id == d.setup.Prober(id.Server) {
		d.nextProbe()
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
		d.Halt()
		d.when(stopping, d.Plan.Healed, d.beginProbes)
	})
}

// Halt ends the selling, even if requests are left. A worker that ignores its
// cancellation gets one more bound after the faults have healed, and is then left behind.
func (d *Director) Halt() {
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
	d.when(stopping, func() time.Duration { return max(stopped, d.service.owedFrom(d.Plan.Healed())) + d.bound }, d.beginProbes)
}

// audit does not wait for the network to drain. Every delayed command had landed
// when the faults healed, and the probes have come since.
func (d *Director) audit() {
	stock, err := d.Store().Audit(context.Background())
	if err != nil {
		d.Abort("the audit failed: " + err.Error())
		return
	}
	for i, item := range d.setup.Items {
		d.Record(history.Event{Type: history.OK, Op: history.Audit, Key: item, Left: stock[i]})
	}
	d.End(false)
	d.phase = ended
}

// Abort ends a run that the harness cannot finish. Every verdict is then unknown.
func (d *Director) Abort(reason string) {
	if d.phase != ended {
		// A live server's last events may be later than the director's clock.
		last := d.Now()
		if events := &d.History.Events; events.Len() > 0 {
			last = max(last, events.Time(events.Len()-1))
		}
		d.History.Events.Append(history.Event{T: last, Type: history.Info, Op: history.Abort, Detail: &history.Detail{Note: reason}})
		d.phase = ended
		d.End(true)
	}
}
