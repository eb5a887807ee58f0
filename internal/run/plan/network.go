package plan

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// condition is a fault that lasts, on the traffic between a server and some nodes.
type condition struct {
	// server may be workload.AllServers.
	server workload.ServerID
	nodes  []workload.NodeID
	until  time.Duration
	fate   fault.Fate
}

func (c *condition) concerns(server workload.ServerID) bool {
	return c.server == server || c.server == workload.AllServers || server == workload.AllServers
}

// Fate returns what the conditions now in force do to one packet, in either
// direction, between a server and a node.
func (p *Plan) Fate(server workload.ServerID, node workload.NodeID) fault.Fate {
	var fate fault.Fate
	if len(p.conditions) == 0 {
		return fate
	}
	now := p.world.Now()
	p.conditions = slices.DeleteFunc(p.conditions, func(c condition) bool { return c.until <= now })
	for i := range p.conditions {
		if c := &p.conditions[i]; c.concerns(server) && slices.Contains(c.nodes, node) {
			fate = fate.Add(c.fate)
		}
	}
	if fate.Jitter > 0 {
		fate.Delay, fate.Jitter = fate.Delay+time.Duration(p.random.Int64N(int64(fate.Jitter)+1)), 0
	}
	return fate
}

// impose puts a condition in force. It excuses a lack of progress while it lasts,
// unless all that it does is to take a minority of the lock nodes down.
func (p *Plan) impose(c condition) {
	p.conditions = append(p.conditions, c)
	p.all.extend(c.until + c.fate.Delay + c.fate.Jitter)
	p.excusing.extend(p.world.Now())
	if _, minority := p.nodesDown(c.server); !minority {
		for i := range p.conditions {
			if other := &p.conditions[i]; other.concerns(c.server) {
				p.excusing.extend(other.until + other.fate.Delay + other.fate.Jitter)
			}
		}
	}
}

// nodesDown lists the nodes that conditions now affect for a server, and reports
// whether they are a minority of the lock nodes that a lock can do without.
func (p *Plan) nodesDown(server workload.ServerID) (down []workload.NodeID, minority bool) {
	// A client waits out its timeout for a silent node, on each attempt and again to
	// undo it. Unless that is a small part of the TTL, no lease is left to work with.
	const timeoutsPerLease = 8
	affordsSilence := timeoutsPerLease*p.scenario.Timeout <= p.scenario.TTL
	minority = true
	for i := range p.conditions {
		if c := &p.conditions[i]; c.until > p.world.Now() && c.concerns(server) {
			down = append(down, c.nodes...)
			minority = minority && (c.fate.Reset || c.fate.Error != "" || c.fate.Dropped && affordsSilence)
		}
	}
	down = slices.Compact(slices.Sorted(slices.Values(down)))
	return down, minority && 2*len(down) < p.lockNodes && !slices.Contains(down, workload.StoreNode)
}

// NodesDown lists the nodes that a fault now affects for any server.
func (p *Plan) NodesDown() []workload.NodeID {
	down, _ := p.nodesDown(workload.AllServers)
	return down
}

// aftermath is how long a set of faults is felt.
type aftermath struct {
	end time.Duration
	// stuck counts the connections that are still held up, for a time that is not known yet.
	stuck int
}

func (a *aftermath) extend(until time.Duration) { a.end = max(a.end, until) }

// HoldUp says that a fault has left a connection stuck. The fault lasts until the
// returned function is called.
func (p *Plan) HoldUp(server workload.ServerID, node workload.NodeID) (end func()) {
	felt := []*aftermath{&p.all, &p.excusing}
	if down, minority := p.nodesDown(server); minority && slices.Contains(down, node) {
		felt = felt[:1]
	}
	for _, a := range felt {
		a.stuck++
	}
	return func() {
		for _, a := range felt {
			a.stuck--
			a.extend(p.world.Now())
		}
	}
}

// Healed is when the last fault that has fired so far ends. While a connection is
// stuck it is a little after the present, so that a caller who waits asks again.
func (p *Plan) Healed() time.Duration { return p.endOf(p.all) }

// Excused is like Healed, but leaves out the time for which only a minority of the
// lock nodes is down. A lock owes progress from then on.
func (p *Plan) Excused() time.Duration { return p.endOf(p.excusing) }

func (p *Plan) endOf(a aftermath) time.Duration {
	if a.stuck > 0 {
		return max(a.end, p.world.Now()+time.Duration(p.scenario.Timeout)/10)
	}
	return a.end
}
