package plan

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/workload"
)

// Placement is one point of a run at which a fault could strike.
type Placement struct {
	// Place and Nth select the point, as a fault's fields would.
	Place
	Nth int

	// Worker is the name of the worker at the point, and Item that of its item.
	Worker, Item string
	Node         workload.NodeID
	// Name is that of the command, and Previous that of the one before it in the same call.
	Name, Previous string
	// Won says that the command created a key, and Idle that it has run and changed nothing.
	Won, Idle bool
	// Refusals lists the errors with which a node could refuse the command.
	Refusals []refusal.Code
	// At is the time of the point, and Events the number of events that the workers
	// and the faults had recorded by then.
	At     time.Duration
	Events int
}

// trace lists the points that a run has passed since its last fault. Up to any of
// them, a run with one more fault there is the same run.
type trace struct {
	arrivals map[Place]*arrivals
	points   []tracedPoint
	commands map[command]tracedCommand
}

type tracedPoint struct {
	Placement
	call call
}

type command struct {
	call   call
	number int
}

type tracedCommand struct {
	name string
	won  bool
}

// Trace makes the plan note its points. Call it before Begin.
func (p *Plan) Trace() {
	p.trace = &trace{arrivals: map[Place]*arrivals{}, commands: map[command]tracedCommand{}}
}

// Placements returns the traced points since the last fault fired.
func (p *Plan) Placements() []Placement {
	if p.trace == nil {
		return nil
	}
	placements := make([]Placement, len(p.trace.points))
	for i, pt := range p.trace.points {
		placements[i] = pt.Placement
		placements[i].Won = p.trace.commands[command{pt.call, pt.Command}].won
		placements[i].Previous = p.trace.commands[command{pt.call, pt.Command - 1}].name
	}
	return placements
}

// note adds a point to the trace, if there is one.
func (p *Plan) note(pt *Point) {
	t := p.trace
	if t == nil {
		return
	}
	placement := Placement{Place: pt.Place, Item: pt.Item, Node: pt.Node, At: p.world.Now(), Events: p.world.Recorded()}
	if pt.Traffic != nil {
		placement.Name, placement.Idle = pt.Traffic.Verb(), pt.Traffic.Idle()
		id := command{pt.call(), pt.Command}
		t.commands[id] = tracedCommand{placement.Name, t.commands[id].won || pt.Phase == workload.Won}
	}
	if t.arrivals[pt.Place] == nil {
		t.arrivals[pt.Place] = &arrivals{}
	}
	if pt.Phase == workload.Won || !t.arrivals[pt.Place].add(pt) {
		return
	}
	placement.Nth, placement.Worker = t.arrivals[pt.Place].count, p.setup.Name(pt.Worker)
	if pt.Phase == workload.Send {
		placement.Refusals = slices.DeleteFunc(slices.Clone(refusal.Codes), func(code refusal.Code) bool {
			return !pt.Traffic.RefusedBy(workload.ErrorCode(code))
		})
	}
	t.points = append(t.points, tracedPoint{placement, pt.call()})
}

// restart forgets the points before a fault. It keeps the fault's own point, if it has
// one, since a second fault can strike there as well.
func (t *trace) restart(recorded int) {
	if t != nil && len(t.points) > 0 {
		t.points = t.points[len(t.points)-1:]
		t.points[0].Events = recorded + 1 // The fault's own event is about to be recorded.
	}
}
