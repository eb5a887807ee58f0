// Package plan decides when a scenario's faults fire and on whom, for both engines.
// Package fault says what each of them then does.
//
// A Plan is not safe for concurrent use: its engine calls it, and runs its
// timers, one at a time.
package plan

import (
	"math/rand/v2"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// World is what a plan observes and strikes.
type World interface {
	Now() time.Duration
	After(d time.Duration, do func())
	Record(e history.Event)
	// RecordCause calls act. If that returns an event, the event is recorded ahead
	// of those that the act has caused.
	RecordCause(act func() *history.Event)
	// Recorded counts the events so far, leaving out the changes to keys.
	Recorded() int
	// Stalled reports that buyers are waiting, and nobody has been served for the scenario's bound.
	Stalled() bool
	Alive(server workload.ServerID) bool
	// Running returns the number of the request that a worker is making, or zero.
	Running(worker workload.WorkerID) int

	Cancel(worker workload.WorkerID, request int)
	Server(id workload.ServerID) fault.Server
	Node(aim Aim) fault.Node
}

// Aim is where a fault on a lock node strikes.
type Aim struct {
	Node workload.NodeID
	// Item is the item whose lock it aims at.
	Item string
	// Server is the one that the fault names, or else the one that set it off, or else the first.
	Server workload.ServerID
}

// Point is a worker at a step, or one of its commands at a phase.
type Point struct {
	Place
	// Worker has the number zero when a command could not be tied to a request.
	Worker  workload.WorkerID
	Request int
	Item    string
	Node    workload.NodeID
	// Traffic is the command, or nil at a worker's step.
	Traffic Traffic
}

// Traffic is what a plan needs to know of a command.
type Traffic interface {
	// Verb is the command's name.
	Verb() string
	// Sender names the worker that sent it, or its server if the worker is only a guess.
	Sender() string
	// RefusedBy reports whether a node that answers with an error would refuse it.
	RefusedBy(code workload.ErrorCode) bool
	// Idle reports that it has run, and is known to have left the node as it was.
	Idle() bool
	// Mistaken reports that the rest of the run has shown it not to be where its point says.
	Mistaken() bool
}

// Place is what a fault's step, command and when fields select.
type Place struct {
	Step    workload.Step
	Phase   workload.Phase
	Command int
}

// Plan holds the faults of one run.
type Plan struct {
	setup     *run.Setup
	scenario  *workload.Scenario
	lockNodes int
	world     World
	random    *rand.Rand
	rules     []*rule
	onWire    bool
	// points counts the calls to Reach.
	points int
	// frozenFor is how long faults at the latest point have stopped its server.
	frozenFor time.Duration
	closed    bool
	trace     *trace

	conditions []condition
	// all covers every fault, and excusing those during which no lock owes progress.
	all, excusing aftermath
}

// New prepares the faults of a run. None fires before Begin.
func New(setup *run.Setup, world World) *Plan {
	p := &Plan{
		setup: setup, scenario: setup.Scenario, lockNodes: setup.LockNodes(), world: world,
		random: rand.New(rand.NewPCG(uint64(setup.Seed), 0xfa017)),
	}
	for i := range p.scenario.Faults {
		f := &p.scenario.Faults[i]
		r := &rule{Fault: f, kind: fault.Named(string(f.Do))}
		r.step, r.phase = r.Place()
		if r.Follow {
			r.leader = p.rules[i-1]
		}
		p.rules = append(p.rules, r)
		p.onWire = p.onWire || r.step.OnWire()
	}
	return p
}

// Begin starts the faults' timers.
func (p *Plan) Begin() {
	for _, r := range p.rules {
		if r.At == "" {
			p.arm(r)
		} else {
			p.world.After(p.draw(r.At), func() { p.arm(r) })
		}
	}
}

// WatchesWire reports whether commands need to be passed to Reach at all.
func (p *Plan) WatchesWire() bool { return p.onWire || p.trace != nil }

// Close ends the firing of faults, and records those that should have fired.
func (p *Plan) Close() {
	p.closed = true
	p.recordMisses()
}

func (p *Plan) draw(s workload.Span) time.Duration { return s.Draw(p.scenario, p.random) }
