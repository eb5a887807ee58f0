package live

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/proxy"
	"github.com/lockbench/lockbench/workload"
)

// proxied reports whether traffic to a node passes a proxy, which slows it.
func (r *run) proxied(id workload.NodeID) bool {
	// Only a proxy can count an adapter's round trips.
	return r.faulty || r.engine.options.Delay > 0 || r.adapter != "" && r.limit == 0 && id != workload.StoreNode
}

// link is the proxy.Rules between a server and a node.
type link struct {
	*life
	node workload.NodeID
}

// foreign reports that the commands are an adapter's, which neither tags nor records them.
func (k link) foreign() bool { return k.calls != nil && k.node != workload.StoreNode }

// cross adds the link's own faults and delay to what decide does to the traffic.
func (k link) cross(decide func(*proxy.Passage)) proxy.Passage {
	r := k.run
	passage := proxy.Passage{Effect: fault.Effect{Delay: r.engine.options.Delay / 2}}
	if r.faulty || k.foreign() {
		r.turn(func() {
			decide(&passage)
			passage.Effect = passage.Add(r.director.Plan.Link(k.id, k.node))
		})
	}
	return passage
}

func (k link) reach(f *proxy.Flight, phase workload.Phase) fault.Effect {
	if f == nil || f.Point.Step == "" || !k.run.director.Plan.WatchesWire() {
		return fault.Effect{}
	}
	pt := f.Point
	pt.Phase = phase
	return k.run.director.Plan.Reach(pt)
}

// Depart implements proxy.Rules.
func (k link) Depart(f *proxy.Flight) proxy.Passage {
	return k.cross(func(passage *proxy.Passage) {
		if k.foreign() {
			k.adopt(f, passage)
		}
		passage.Effect = passage.Add(f.Effect)
		if f.Point.Step != "" && (k.foreign() && k.run.director.Plan.WatchesWire() || k.run.awaitsWin(f.Point.Step)) {
			f.WatchKey = k.run.setup.Prefix + workload.LockKey(f.Point.Item)
		}
	})
}

// adopt does for an adapter's command what a server does for its own.
func (k link) adopt(f *proxy.Flight, passage *proxy.Passage) {
	f.Point = k.calls.attribute(f.Commands, k.node)
	wasDead, resumes := k.dead, k.resumes
	if !k.dead {
		f.Effect = k.reach(f, workload.Send)
	}
	// A fault at send strikes before the command has left.
	if k.dead != wasDead {
		passage.Lost = workload.Silent
		return
	} else if k.resumes != resumes {
		passage.NotBefore = k.resumes
	}
	e := history.Event{
		Type: history.Invoke, Op: history.Command, Key: f.Point.Item,
		Detail: &history.Detail{Name: f.Commands[0][0], Node: k.node.String(), Step: string(f.Point.Step)},
	}
	if f.Point.Worker.Number != 0 || k.id == workload.ProbeServer {
		e.Worker = f.Point.Worker.String()
	}
	k.run.director.Record(e)
}

func (r *run) awaitsWin(step workload.Step) bool {
	return r.job.Trace || slices.ContainsFunc(r.setup.Scenario.Faults, func(f workload.Fault) bool {
		at, phase := f.Place()
		return phase == workload.Won && at.Covers(step)
	})
}

// Return implements proxy.Rules.
func (k link) Return(f *proxy.Flight) proxy.Passage {
	return k.cross(func(passage *proxy.Passage) {
		resumes := k.resumes
		passage.Effect = passage.Add(k.reach(f, workload.Executed))
		if f != nil && f.Won {
			if k.foreign() {
				k.calls.won(f.Commands)
			}
			passage.Effect = passage.Add(k.reach(f, workload.Won))
		}
		passage.NotBefore = k.whenFrozen(resumes)
	})
}

// Arrive implements proxy.Rules. From outside, an adapter that is stopped just
// before it reads a reply is the same as one that is stopped just after.
func (k link) Arrive(f *proxy.Flight) (notBefore time.Duration) {
	if k.foreign() && k.run.faulty {
		k.run.turn(func() {
			if resumes := k.resumes; !k.dead {
				k.reach(f, workload.Reply)
				notBefore = k.whenFrozen(resumes)
			}
		})
	}
	return notBefore
}

// whenFrozen is a time in the middle of a pause that has begun since resumes was
// read, or zero. By then the signal has surely stopped every thread.
func (k link) whenFrozen(resumes time.Duration) time.Duration {
	if k.resumes == resumes {
		return 0
	}
	return (k.run.origin + k.run.now + k.resumes) / 2
}
