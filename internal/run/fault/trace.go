package fault

import "github.com/lockbench/lockbench/workload"

// Placement selects one point of a run, as a fault's fields would.
type Placement struct {
	Place
	Nth int
	// Won says that the command created a key.
	Won bool
}

// A call that polls sends the same command over and over. Its trace keeps this
// many commands from its start and from its end.
const (
	FirstCommands = 8
	LastCommands  = 4
)

// trace lists the points that a run passed after its last fault. Up to any of
// them, a run with one more fault there is the same run.
type trace struct {
	arrivals map[Place]*arrivals
	points   []tracedPoint
	// sent is each call's number of commands, and won those that created a key.
	sent map[call]int
	won  map[command]bool
}

type tracedPoint struct {
	Placement
	call call
}

type command struct {
	call   call
	number int
}

// Trace makes the plan note its points. Call it before the workload starts.
func (p *Plan) Trace() {
	p.trace = &trace{arrivals: map[Place]*arrivals{}, sent: map[call]int{}, won: map[command]bool{}}
}

// Placements returns the traced points since the last fault fired.
func (p *Plan) Placements() []Placement {
	if p.trace == nil {
		return nil
	}
	var placements []Placement
	for _, pt := range p.trace.points {
		pt.Won = p.trace.won[command{pt.call, pt.Command}]
		if pt.Won || pt.Command <= FirstCommands || pt.Command > p.trace.sent[pt.call]-LastCommands {
			placements = append(placements, pt.Placement)
		}
	}
	return placements
}

func (t *trace) add(pt *Point) {
	if t == nil {
		return
	} else if pt.Phase == workload.Won {
		t.won[command{pt.call(), pt.Command}] = true
		return
	}
	a := t.arrivals[pt.Place]
	if a == nil {
		a = &arrivals{}
		t.arrivals[pt.Place] = a
	}
	if a.add(pt) {
		t.points = append(t.points, tracedPoint{Placement{Place: pt.Place, Nth: a.count}, pt.call()})
		t.sent[pt.call()] = max(t.sent[pt.call()], pt.Command)
	}
}

// restart keeps the latest point, at which a second fault can strike as well.
func (t *trace) restart() {
	if t != nil && len(t.points) > 0 {
		t.points = t.points[len(t.points)-1:]
	}
}
