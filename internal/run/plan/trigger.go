package plan

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// rule is a fault with the state of its trigger.
type rule struct {
	*workload.Fault
	kind   *fault.Kind
	step   workload.Step
	phase  workload.Phase
	leader *rule

	// armed is set while the rule waits for a point.
	armed    bool
	arrivals arrivals
	// stepSeen says that the run has reached the rule's step, and refusableSeen that
	// it did so with a command which the rule's error refuses.
	stepSeen, refusableSeen bool
	// A trigger leads to an attempt to strike, at once or later, and the fault has
	// fired if that hits something.
	triggered, attempts, fired int
	// firedAt numbers the point at which it first fired, and item is that point's key.
	firedAt int
	item    string
	// aimedAt is the command that first triggered it, if one did.
	aimedAt Traffic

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

// tick sets off a rule that waits for nothing but the time, and arms any other.
func (p *Plan) tick(r *rule) {
	if r.step != "" {
		r.armed = true
	} else {
		p.trigger(r, nil)
	}
}

func (r *rule) exhausted() bool { return r.Times > 0 && r.triggered >= int(r.Times) }

// Reach fires the faults that wait at a point. It returns the fate of the command
// there, or at a worker's step the slow work to do as a Delay.
//
// Faults at one point overlap. Each lasts its own length from now, as its event says.
func (p *Plan) Reach(pt Point) fault.Fate {
	var fate fault.Fate
	if p.closed {
		return fate
	}
	p.points++
	p.note(&pt)
	p.frozenFor = 0
	var longest time.Duration
	for _, r := range p.rules {
		if !r.notices(&pt) {
			continue
		}
		if i := slices.Index(r.remaining, pt.Node); i >= 0 && r.struck.call() == pt.call() && r.struck.Place == pt.Place && r.applies(&pt) {
			r.remaining = slices.Delete(r.remaining, i, i+1)
			fate = fate.Add(p.strike(r, new(pt)))
		} else if r.armed && p.selects(r, &pt) && p.due(r, &pt) && r.applies(&pt) {
			r.armed = r.Chance > 0 && r.Every == ""
			fate = fate.Add(p.trigger(r, new(pt)))
		}
		longest, fate.Delay = max(longest, fate.Delay), 0
	}
	if pt.Phase == "" || pt.Phase == workload.Send { // The delay starts once the server runs again.
		longest -= p.frozenFor
	}
	fate.Delay = max(0, longest)
	return fate
}

// notices reports whether a point is at the rule's place, and keeps track of how
// near the run has come to that.
func (r *rule) notices(pt *Point) bool {
	if !r.step.Covers(pt.Step) {
		return false
	}
	r.stepSeen = true
	r.refusableSeen = r.refusableSeen || r.phase == pt.Phase && r.applies(pt)
	return r.phase == pt.Phase && (r.Command == 0 || int(r.Command) == pt.Command)
}

// applies reports false for a command that the rule's error would let through.
func (r *rule) applies(pt *Point) bool { return r.Error == "" || pt.Traffic.RefusedBy(r.Error) }

// selects reports whether the worker, key and node at a point are the ones that the rule names.
func (p *Plan) selects(r *rule, pt *Point) bool {
	victim := r.kind.Strike.Victim()
	switch {
	case r.leader != nil && (r.leader.fired == 0 || r.leader.firedAt == p.points || r.leader.item != "" && r.leader.item != pt.Item):
	case r.Server > 0 && r.Server != pt.Worker.Server:
	case r.Worker.Number > 0 && r.Worker != pt.Worker:
	case r.Key != "" && r.Key != pt.Item:
	case r.Nodes == "" || victim == fault.ALink || victim == fault.ANode: // There the field names the victims.
		return true
	default:
		return slices.Contains(r.Nodes.Pick(p.lockNodes, p.random), pt.Node)
	}
	return false
}

// due counts an arrival, and reports whether nth and chance pick it.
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
func (p *Plan) trigger(r *rule, pt *Point) fault.Fate {
	if p.closed || r.exhausted() || r.Repeats() && p.world.Stalled() {
		return fault.Fate{}
	}
	if r.triggered++; r.triggered == 1 && pt != nil {
		r.aimedAt = pt.Traffic
	}
	if r.After == "" {
		p.spreadTo(r, pt)
		return p.strike(r, pt)
	}
	p.world.After(p.draw(r.After), func() {
		if !p.closed {
			p.strike(r, pt)
		}
	})
	return fault.Fate{}
}
