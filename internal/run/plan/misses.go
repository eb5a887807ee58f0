package plan

import (
	"slices"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// recordMisses records each fault that had to fire and did not. A fault that
// repeats by chance may miss a run, but a run in which no fault at all fired has
// tested nothing, and that is recorded too.
func (p *Plan) recordMisses() {
	var misses, unlucky []history.Detail
	for _, r := range p.rules {
		switch {
		case r.misaimed():
			misses = append(misses, history.Detail{
				Name: string(r.Do), Step: string(r.step), Note: "at " + string(r.step) + ": another command of the server was taken for the one that it was to strike",
			})
		case r.fired > 0 || r.Optional || r.Follow:
		case r.Repeats():
			unlucky = append(unlucky, p.explainMiss(r))
		default:
			misses = append(misses, p.explainMiss(r))
		}
	}
	if len(misses) == 0 && len(unlucky) > 0 && !slices.ContainsFunc(p.rules, func(r *rule) bool { return r.fired > 0 }) {
		miss := unlucky[max(0, slices.IndexFunc(unlucky, func(d history.Detail) bool { return !d.Absent }))]
		miss.ByChance = !miss.Absent
		misses = append(misses, miss)
	}
	for i := range misses {
		p.world.Record(history.Event{Type: history.Fail, Op: history.Fault, Detail: &misses[i]})
	}
}

// Misaimed reports that a fault struck the wrong command. That takes bad luck, so the run is worth another try.
func (p *Plan) Misaimed() bool { return slices.ContainsFunc(p.rules, (*rule).misaimed) }

func (r *rule) misaimed() bool { return !r.Repeats() && r.aimedAt != nil && r.aimedAt.Mistaken() }

func (p *Plan) explainMiss(r *rule) history.Detail {
	name, step := string(r.Do), string(r.step)
	miss := history.Detail{Name: name, Step: step}
	switch {
	case p.setup.Strategy.LocksInDB && r.kind.Strike.Victim() == fault.ANode:
		miss.Absent, miss.Note = true, "the strategy has no Redis node for "+name+" to strike"
	case p.lacksNodes(r):
		miss.Absent, miss.Note = true, "the strategy has too few lock nodes for "+name+" to strike"
	case r.triggered > 0 && r.attempts == 0:
		miss.Note = "after " + string(r.After) + ": the workload ended first"
	case r.triggered > 0:
		miss.Note = "found nothing to strike"
	case r.step == "" && r.Every != "":
		miss.Note = "every " + string(r.Every) + ": the workload ended first"
	case r.step == "":
		miss.Note = "at " + string(r.At) + ": the workload ended first"
	case !r.stepSeen && p.mustUseWire(r.step):
		miss.Note = "at " + step + ": no such command of the lock passed through lockbench"
	case !r.stepSeen && (r.step != workload.Renew || p.setup.Strategy.Kind != strategies.Renewing):
		miss.Absent, miss.Note = true, "the strategy has no "+step+" step for "+name+" to strike"
	case r.stepSeen && r.Error != "" && !r.refusableSeen:
		miss.Absent, miss.Note = true, "the strategy sends no "+step+" command that "+string(r.Error)+" refuses"
	default:
		miss.Note = "at " + step + ": too few requests got there"
	}
	return miss
}

// mustUseWire reports whether every lock with a node sends commands at a step.
func (p *Plan) mustUseWire(step workload.Step) bool {
	return p.lockNodes > 0 && step.Covers(workload.Acquire)
}

func (p *Plan) lacksNodes(r *rule) bool {
	if r.Nodes == "" {
		victim := r.kind.Strike.Victim()
		return p.lockNodes == 0 && (victim == fault.ALink || victim == fault.ANode) && !r.step.OnStore()
	}
	return len(r.Nodes.Pick(p.lockNodes, p.random)) == 0
}
