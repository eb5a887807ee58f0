package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// fit says why a run cannot be made, if it cannot. On the user's servers, a scenario that
// names no topology gets theirs.
func (e *Engine) fit(setup *run.Setup) (reason string) {
	if len(e.options.URLs) > 0 && setup.LockNodes() > 0 && !setup.Strategy.LocksInDB {
		reason = e.fitTheirs(setup)
	}
	if e.adapters[setup.Strategy.Name] != nil && setup.LockNodes() > 1 && setup.Topology().Elects() {
		reason = cmp.Or(reason, "an adapter with several lock nodes cannot be told of the topology "+string(setup.Topology()))
	}
	return cmp.Or(setup.Mismatch(), reason)
}

func (e *Engine) fitTheirs(setup *run.Setup) string {
	scenario := setup.Scenario
	if given, needed := len(e.options.URLs), setup.LockNodes(); given < needed {
		return fmt.Sprintf("the strategy needs %s, and --redis gives %s", words.Count(needed, "lock node"), words.Count(given, "server"))
	} else if i := slices.IndexFunc(scenario.Faults, func(f workload.Fault) bool { return electing(f) || is(f, fault.MoveSlot) }); i >= 0 {
		return "a " + string(scenario.Faults[i].Do) + " needs servers that lockbench starts: run it without --redis"
	} else if scenario.Lag > 0 {
		return "a lag needs servers that lockbench starts: run it without --redis"
	}
	for id := workload.NodeID(1); int(id) <= setup.LockNodes(); id++ {
		theirs := e.theirs(setup, id)
		if scenario.Topology == "" && theirs.Topology.Elects() {
			scenario.Topology = theirs.Topology
		}
		switch wanted := setup.Topology(); {
		case wanted != theirs.Topology && (wanted.Elects() || theirs.Topology.Elects()):
			return fmt.Sprintf("the run needs the topology %s, and that of %s is %s", wanted, node.WithoutPassword(theirs.URL), theirs.Topology)
		case (wanted == strategies.Replica || setup.Strategy.NeedsReplica) && !theirs.Replicated():
			return "the run needs a replica, and " + node.WithoutPassword(theirs.URL) + " has none"
		}
	}
	return ""
}

// theirs returns the user's server for a node. With no server to spare, the first lock node is the store too.
func (e *Engine) theirs(setup *run.Setup, id workload.NodeID) *node.Theirs {
	all := e.supply.Theirs()
	if len(all) <= setup.LockNodes() {
		id = max(0, id-1)
	}
	return all[id]
}

func is(f workload.Fault, kind *fault.Kind) bool { return string(f.Do) == kind.Name }

func has(scenario *workload.Scenario, kind *fault.Kind) bool {
	return slices.ContainsFunc(scenario.Faults, func(f workload.Fault) bool { return is(f, kind) })
}

// electing reports whether a fault puts a replica in its primary's place.
func electing(f workload.Fault) bool { return is(f, fault.Failover) || is(f, fault.SplitBrain) }

// replication is what a run needs of the replicas of its lock nodes.
func replication(setup *run.Setup) node.Replication {
	r := node.Replication{Standing: setup.Topology() != strategies.Standalone, Lag: time.Duration(setup.Scenario.Lag)}
	for _, f := range setup.Scenario.Faults {
		if !electing(f) {
			continue
		}
		if r.Failovers, r.Loses = r.Failovers+1, max(r.Loses, f.Lag.Longest(setup.Scenario)); f.Repeats() {
			r.Failovers = math.MaxInt32 / 2
		}
	}
	return r
}
