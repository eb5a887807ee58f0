package search

import (
	"fmt"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// testbed is a small workload to place faults in.
type testbed struct {
	workload.Scenario
	// nodes are the lock nodes that a fault on a command or a link strikes.
	nodes workload.Nodes
	// only, if set, is the one first fault to try on it.
	only *workload.Fault
}

// The TTLs lie above the client's timeout, below it, and below a second. The
// last two are not whole seconds, which shows a lock that rounds.
var ttls = []time.Duration{20 * time.Second, 2500 * time.Millisecond, 600 * time.Millisecond}

// seats are servers and workers on each. A stale release needs three actors to
// show, and some bugs need them on one server or on different ones.
var seats = [][2]workload.Count{{3, 1}, {1, 3}, {2, 2}}

var nodeChoices = []workload.Nodes{workload.AllNodes, workload.Majority, "n1"}

// testbeds pairs every TTL with every wait, and each of those with every seating
// and every choice of nodes once.
func testbeds(strategy strategies.Strategy) []testbed {
	var all []testbed
	for i, ttl := range ttls {
		for j, wait := range []time.Duration{strategies.Forever, ttl * 15 / 100, 0} {
			t := newTestbed(ttl, ttl*3/10, wait, seats[(i+j)%len(seats)])
			if strategy.Nodes > 1 {
				t.nodes = nodeChoices[(i+2*j)%len(nodeChoices)]
			}
			all = append(all, t)
		}
		// A renewal takes a long hold, which would otherwise use up one fault.
		if strategy.Kind == strategies.Renewing && i < 2 {
			t := newTestbed(ttl, ttl*3/2, strategies.Forever, seats[i])
			t.Requests, t.nodes = 3, all[0].nodes
			all = append(all, t)
		}
	}
	// A locker that holds two keys at once must keep them apart.
	work := ttls[0] * 3 / 10
	if strategy.Kind == strategies.Renewing {
		work = ttls[0] * 3 / 2
	}
	t := newTestbed(ttls[0], work, strategies.Forever, [2]workload.Count{1, 4})
	t.Keys, t.Requests, t.nodes = 2, 6, all[0].nodes
	// A waiter that misses a release is rescued by the next one, unless it is the last buyer.
	duel := newTestbed(ttls[0], ttls[0]*3/10, strategies.Forever, [2]workload.Count{2, 1})
	duel.Requests, duel.nodes = 2, all[0].nodes
	return withSilentMinority(append(all, t, duel), strategy, ttls[0])
}

// withSilentMinority adds a testbed for a lock that can do without some of its nodes.
func withSilentMinority(all []testbed, strategy strategies.Strategy, ttl time.Duration) []testbed {
	if strategy.Nodes <= 2 {
		return all
	}
	t := newTestbed(ttl, ttl/8, strategies.Forever, [2]workload.Count{2, 1})
	t.Requests, t.Timeout, t.Bound, t.nodes, t.only = 2, workload.Duration(ttl/20), 0, all[0].nodes, &minoritySilent
	t.Complete()
	return append(all, t)
}

// A search in real time waits for its longest run. So it leaves the longer faults to the
// testbeds with a short TTL, and cuts a long mix down to fewer faults.
const (
	longestRealFault = 20 * time.Second
	longestRealMix   = 25 * time.Second
)

// realTimeTestbeds are fewer and shorter, since each run takes its real time. Their TTLs are whole
// seconds, as some libraries demand, and long beside the sleeps that libraries have by default.
func realTimeTestbeds(strategy strategies.Strategy) []testbed {
	const ttl, longTTL = 2 * time.Second, 8 * time.Second
	all := []testbed{
		newTestbed(ttl, ttl*3/10, strategies.Forever, [2]workload.Count{2, 2}),
		newTestbed(ttl, ttl*3/10, ttl*15/100, [2]workload.Count{3, 1}),
		// This lease outlasts the usual timeouts of clients, and a waiter who sleeps it out breaks handoff.
		newTestbed(longTTL, longTTL/8, strategies.Forever, [2]workload.Count{2, 1}),
	}
	all[2].Requests = 2
	if strategy.Kind == strategies.Renewing {
		all = append(all, newTestbed(ttl, ttl*3/2, strategies.Forever, [2]workload.Count{2, 1}))
	}
	for i := range all {
		if strategy.Nodes > 1 {
			all[i].nodes = nodeChoices[i%len(nodeChoices)]
		}
	}
	return withSilentMinority(all, strategy, 2*longTTL)
}

// RealTimeWorkload is the workload with the shortest TTL of a search in real time.
func RealTimeWorkload() workload.Scenario { return realTimeTestbeds(strategies.Strategy{})[0].Scenario }

// newTestbed makes each hold long enough for a stale release to land in it.
func newTestbed(ttl, work, wait time.Duration, seat [2]workload.Count) testbed {
	s := workload.Defaults()
	s.Name, s.Servers, s.Workers, s.Stock, s.Requests = "search", seat[0], seat[1], 3, 4
	s.TTL, s.Work.Median, s.Wait, s.Retry = workload.Duration(ttl), workload.Duration(work), workload.Wait(wait), workload.Duration(ttl*14/100)
	if wait != strategies.Forever {
		// Buyers who give up must keep arriving, until after the first lease has run out.
		s.Requests, s.Rate = 7, workload.Rate(float64(time.Second*1000/(ttl*21/100))/1000)
	}
	s.Complete()
	return testbed{Scenario: s}
}

func (t *testbed) String() string {
	wait, _ := t.Wait.MarshalText()
	text := fmt.Sprintf("ttl %s, work %s, wait %s, %s of %s, %s", t.TTL, t.Work.Median, wait,
		words.Count(t.Servers, "server"), words.Count(t.Workers, "worker"), words.Count(t.Requests, "request"))
	if t.Keys > 1 {
		text += ", " + words.Count(t.Keys, "key")
	}
	if t.only != nil {
		text += ", timeout " + t.Timeout.String() + ", for a minority of silent nodes"
	} else if t.nodes != "" {
		text += ", nodes " + string(t.nodes)
	}
	return text
}
