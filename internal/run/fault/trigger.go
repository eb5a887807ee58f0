package fault

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/workload"
)

// rule is a fault with the state of its trigger.
type rule struct {
	*workload.Fault
	step   workload.Step
	phase  workload.Phase
	leader *rule

	// armed is set while the rule waits for a point.
	armed      bool
	stepExists bool
	arrivals   arrivals
	// triggered counts triggers, and fired those that struck something.
	triggered, fired int
	// firedAt numbers the point at which it first fired, and item is that point's key.
	firedAt int
	item    string

	// A command fault on several nodes strikes the same command on each of them.
	struck    Point
	remaining []workload.NodeID
}

// arrivals counts how often a place is reached. A call counts once, however
// many commands it sends and to however many nodes.
type arrivals struct {
	count int
	calls map[call]struct{}
}

type call struct {
	worker  workload.WorkerID
	request int
	step    workload.Step
}

func (pt *Point) call() call { return call{pt.Worker, pt.Request, pt.Step} }

// add reports whether pt is a new arrival.
func (a *arrivals) add(pt *Point) bool {
	if pt.Phase != "" {
		if _, seen := a.calls[pt.call()]; seen {
			return false
		} else if a.calls == nil {
			a.calls = map[call]struct{}{}
		}
		a.calls[pt.call()] = struct{}{}
	}
	a.count++
	return true
}

// arm runs when a rule's start time has come.
func (p *Plan) arm(r *rule) {
	if r.Every == "" {
		p.tick(r)
		return
	}
	p.world.After(time.Duration(p.random.ExpFloat64()*float64(p.draw(r.Every))), func() {
		if !p.closed && !r.exhausted() {
			p.tick(r)
			p.arm(r)
		}
	})
}

func (p *Plan) tick(r *rule) {
	if r.step != "" {
		r.armed = true
	} else {
		p.trigger(r, nil)
	}
}

func (r *rule) exhausted() bool { return r.Times > 0 && r.triggered >= int(r.Times) }

// Reach fires the faults that wait at a point, and returns their effect on it.
func (p *Plan) Reach(pt Point) Effect {
	var effect Effect
	if p.closed || pt.Worker.Server == workload.ProbeServer {
		return effect
	}
	p.points++
	p.trace.add(&pt)
	for _, r := range p.rules {
		if r.phase != pt.Phase || !r.step.Covers(pt.Step) || r.Command > 0 && int(r.Command) != pt.Command {
			continue
		}
		r.stepExists = true
		if i := slices.Index(r.remaining, pt.Node); i >= 0 && r.struck.call() == pt.call() && r.struck.Place == pt.Place {
			r.remaining = slices.Delete(r.remaining, i, i+1)
			effect = effect.Add(p.strikeCommand(r, &pt))
		} else if r.armed && p.selects(r, &pt) && p.due(r, &pt) {
			r.armed = r.Chance > 0 && r.Every == ""
			effect = effect.Add(p.trigger(r, new(pt)))
		}
	}
	return effect
}

func (p *Plan) selects(r *rule, pt *Point) bool {
	switch {
	case r.leader != nil && (r.leader.fired == 0 || r.leader.firedAt == p.points || r.leader.item != "" && r.leader.item != pt.Item):
	case r.Server > 0 && r.Server != pt.Worker.Server:
	case r.Worker.Number > 0 && r.Worker != pt.Worker:
	case r.Key != "" && r.Key != pt.Item:
	case r.Nodes == "" || r.Do.Victim() >= workload.OnLink:
		return true
	default:
		return slices.Contains(r.Nodes.Pick(p.lockNodes, p.random), pt.Node)
	}
	return false
}

func (p *Plan) due(r *rule, pt *Point) bool {
	if r.arrivals.count < int(r.Nth) {
		if r.arrivals.add(pt); r.arrivals.count < int(r.Nth) {
			return false
		}
	}
	return r.Chance == 0 || p.random.Float64() < float64(r.Chance)
}

// trigger fires r, now or after its delay. pt is nil when time triggered it.
// Repeating faults hold off during a stall, or a stuck run would never end.
func (p *Plan) trigger(r *rule, pt *Point) Effect {
	if p.closed || r.exhausted() || r.Repeats() && p.world.Stalled() {
		return Effect{}
	}
	r.triggered++
	if r.After == "" {
		return p.strike(r, pt)
	}
	p.world.After(p.draw(r.After), func() {
		if !p.closed {
			p.strike(r, pt)
		}
	})
	return Effect{}
}
