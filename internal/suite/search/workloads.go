package search

import (
	"fmt"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// ground is a small workload to place faults in.
type ground struct {
	workload.Scenario
	// nodes are the lock nodes that a fault on a command or a link strikes.
	nodes workload.Nodes
}

// The TTLs lie above the client's timeout, below it, and below a second. The
// last two are not whole seconds, which shows a lock that rounds.
var ttls = []time.Duration{20 * time.Second, 2500 * time.Millisecond, 600 * time.Millisecond}

// seats are servers and workers on each. A stale release needs three actors to
// show, and some bugs need them on one server or on different ones.
var seats = [][2]workload.Count{{3, 1}, {1, 3}, {2, 2}}

// grounds pairs every TTL with every wait, and each of those with every seating
// and every choice of nodes once.
func grounds(strategy strategies.Strategy) []ground {
	var all []ground
	for i, ttl := range ttls {
		for j, wait := range []time.Duration{strategies.Forever, ttl * 15 / 100, 0} {
			g := newGround(ttl, ttl*3/10, wait, seats[(i+j)%len(seats)])
			if strategy.Nodes > 1 {
				g.nodes = []workload.Nodes{workload.AllNodes, workload.Majority, "n1"}[(i+2*j)%3]
			}
			all = append(all, g)
		}
		// A renewal takes a long hold, which would otherwise use up one fault.
		if strategy.Kind == strategies.Renewing && i < 2 {
			g := newGround(ttl, ttl*3/2, strategies.Forever, seats[i])
			g.Requests, g.nodes = 3, all[0].nodes
			all = append(all, g)
		}
	}
	// A locker that holds two keys at once must keep them apart.
	work := ttls[0] * 3 / 10
	if strategy.Kind == strategies.Renewing {
		work = ttls[0] * 3 / 2
	}
	g := newGround(ttls[0], work, strategies.Forever, [2]workload.Count{1, 4})
	g.Keys, g.Requests, g.nodes = 2, 6, all[0].nodes
	return append(all, g)
}

// newGround makes each hold long enough for a stale release to land in it.
func newGround(ttl, work, wait time.Duration, seat [2]workload.Count) ground {
	s := workload.Defaults()
	s.Name, s.Servers, s.Workers, s.Stock, s.Requests = "search", seat[0], seat[1], 3, 4
	s.TTL, s.Work.Median, s.Wait, s.Retry = workload.Duration(ttl), workload.Duration(work), workload.Wait(wait), workload.Duration(ttl/10)
	if wait != strategies.Forever {
		// Buyers who give up must keep arriving, until after the first lease has run out.
		s.Requests, s.Rate = 7, workload.Rate(float64(time.Second*1000/(ttl*21/100))/1000)
	}
	s.Complete()
	return ground{Scenario: s}
}

func (g *ground) String() string {
	wait, _ := g.Wait.MarshalText()
	text := fmt.Sprintf("ttl %s, work %s, wait %s, %s of %s, %s", g.TTL, g.Work.Median, wait,
		words.Count(g.Servers, "server"), words.Count(g.Workers, "worker"), words.Count(g.Requests, "request"))
	if g.Keys > 1 {
		text += ", " + words.Count(g.Keys, "key")
	}
	if g.nodes != "" {
		text += ", nodes " + string(g.nodes)
	}
	return text
}

// with returns the ground's scenario with faults.
func (g *ground) with(faults ...workload.Fault) workload.Scenario {
	s := g.Scenario
	s.Faults = faults
	return s
}
