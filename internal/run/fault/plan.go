// Package fault decides when a scenario's faults fire, for both engines.
//
// A Plan is not safe for concurrent use: its engine calls it, and runs its
// timers, one at a time.
package fault

import (
	"math/rand/v2"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// World is what a plan observes and strikes.
type World interface {
	Now() time.Duration
	After(d time.Duration, do func())
	Record(e history.Event)
	// Stalled reports that nobody has been served for the scenario's bound.
	Stalled() bool
	Alive(server workload.ServerID) bool
	// Running returns the number of the request that a worker is making, or zero.
	Running(worker workload.WorkerID) int

	Cancel(worker workload.WorkerID, request int)
	Pause(server workload.ServerID, d time.Duration)
	// Crash kills a server. It comes back after restart, unless that is negative.
	Crash(server workload.ServerID, restart time.Duration)
	// StrikeNode applies a fault to a lock node. size is its lag or its jump.
	StrikeNode(node workload.NodeID, do workload.Action, item string, size time.Duration)
}

// Point is a worker at a step, or one of its commands at a phase.
type Point struct {
	Place
	// Worker has the number zero when a command could not be tied to a request.
	Worker  workload.WorkerID
	Request int
	Item    string
	Node    workload.NodeID
}

// Place is what a fault's step, command and when fields select.
type Place struct {
	Step    workload.Step
	Phase   workload.Phase
	Command int
}

// Effect is what happens to the worker or the traffic that met a fault.
type Effect struct {
	// Delay is slow work for a worker, and extra time in transit for traffic.
	Delay time.Duration
	// Lost is how traffic is lost, or empty if it is not.
	Lost workload.Mode
}

// Add combines two effects on the same traffic.
func (e Effect) Add(more Effect) Effect {
	if e.Delay += more.Delay; e.Lost == "" {
		e.Lost = more.Lost
	}
	return e
}

// Plan holds the faults of one run.
type Plan struct {
	setup     *workload.Setup
	scenario  *workload.Scenario
	lockNodes int
	world     World
	random    *rand.Rand
	rules     []*rule
	links     []linkFault
	onWire    bool
	points    int
	healed    time.Duration
	closed    bool
	trace     *trace
}

// NewPlan starts the timers of the scenario's faults.
func NewPlan(setup *workload.Setup, world World) *Plan {
	p := &Plan{
		setup: setup, scenario: setup.Scenario, lockNodes: setup.Scenario.LockNodes(setup.Strategy), world: world,
		random: rand.New(rand.NewPCG(uint64(setup.Seed), 0xfa017)),
	}
	for i := range p.scenario.Faults {
		r := &rule{Fault: &p.scenario.Faults[i]}
		r.step, r.phase = r.Place()
		if r.Follow {
			r.leader = p.rules[i-1]
		}
		p.rules = append(p.rules, r)
		p.onWire = p.onWire || r.step.OnWire()
		if r.At == "" {
			p.arm(r)
		} else {
			world.After(p.draw(r.At), func() { p.arm(r) })
		}
	}
	return p
}

// WatchesWire reports whether commands need to be passed to Reach at all.
func (p *Plan) WatchesWire() bool { return p.onWire || p.trace != nil }

// Healed is when the last fault that has fired so far ends.
func (p *Plan) Healed() time.Duration { return p.healed }

// Close ends the firing of faults, and records those that should have fired.
func (p *Plan) Close() {
	p.closed = true
	for _, r := range p.rules {
		if r.fired > 0 || r.Optional || r.Follow || r.Repeats() {
			continue
		}
		detail := &history.Detail{Name: string(r.Do), Step: string(r.step), Note: "at " + string(r.At) + ": the workload ended first"}
		switch {
		case p.lacksNodes(r):
			detail.Absent, detail.Note = true, "the strategy has no lock node for "+string(r.Do)+" to strike"
		case r.step != "" && !r.stepExists && (r.step != workload.Renew || p.setup.Strategy.Kind != strategies.Renewing):
			detail.Absent, detail.Note = true, "the strategy has no "+string(r.step)+" step for "+string(r.Do)+" to strike"
		case r.step != "":
			detail.Note = "at " + string(r.step) + ": too few requests got there"
		}
		p.world.Record(history.Event{Type: history.Fail, Op: history.Fault, Detail: detail})
	}
}

func (p *Plan) lacksNodes(r *rule) bool {
	if r.Nodes == "" {
		return p.lockNodes == 0 && r.Do.Victim() >= workload.OnLink && !r.step.OnStore()
	}
	return len(r.Nodes.Pick(p.lockNodes, p.random)) == 0
}

func (p *Plan) draw(s workload.Span) time.Duration { return s.Draw(p.scenario, p.random) }
