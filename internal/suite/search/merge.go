package search

import (
	"slices"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/workload"
)

// This file decides which placements of a fault are distinct. Package judge has
// already reduced each run to one position for each state that it reaches.

// firstFaults returns a node for each fault at each state of each run with no fault.
func (h *hunt) firstFaults() (singles []*node) {
	for _, base := range h.bases {
		for i := range base.outcome.Positions {
			for _, m := range h.movesOn(base.testbed, &base.outcome.Positions[i]) {
				singles = append(singles, &node{testbed: base.testbed, parent: base, move: m})
			}
		}
	}
	return singles
}

// movesOn returns the first faults to try at a position of a testbed.
func (h *hunt) movesOn(t *testbed, position *engine.Position) []move {
	switch {
	case t.only == nil:
		return slices.DeleteFunc(h.repertoire.moves(position), func(m move) bool {
			return h.realTime() && m.fault.For.Longest(&t.Scenario) > longestRealFault
		})
	case position.Step.OnWire():
		return nil
	}
	return []move{{position: position, fault: t.only}}
}

// secondFaults returns a node for each fault at each state that a single fault is the
// first to reach in its regime.
func (h *hunt) secondFaults() (pairs []*node) {
	type state struct {
		regime
		hash uint64
	}
	reached, alike := map[state]bool{}, h.alikeFaults()
	distinct := func(m move) bool { return h.unmerged || !alike[m.kind()] && !h.shadowed(m) }
	for _, base := range h.bases {
		for _, position := range base.outcome.Positions {
			reached[state{base.testbed.regime(), position.State}] = true
		}
	}
	for _, single := range h.traced {
		// A run that has broken a duty is still worth going on from if the run with no
		// fault broke it too. Then the bug is everywhere, and must not hide another.
		if single.outcome == nil || len(single.outcome.Symptoms) > len(single.parent.outcome.Symptoms) || !distinct(single.move) {
			continue
		} else if single.testbed.Keys > 1 { // A second key multiplies the states, so the mixes see to it.
			continue
		}
		for i := range single.outcome.Positions {
			position := &single.outcome.Positions[i]
			key := state{single.testbed.regime(), position.State}
			if reached[key] && !h.unmerged {
				if h.Shard.Has(0) {
					h.coverage.MergedStates++
				}
				continue
			}
			reached[key] = true
			for _, m := range h.repertoire.moves(position) {
				if distinct(m) {
					pairs = append(pairs, &node{testbed: single.testbed, parent: single, move: m})
				}
			}
		}
	}
	return pairs
}

// regime is what a state leaves out of its testbed, and a fault's effect depends on.
type regime struct {
	// resendsInTime says that a lease outlasts the client's timeout.
	resendsInTime, buyersGiveUp, workOutlastsLease bool
	nodes                                          workload.Nodes
}

func (t *testbed) regime() regime {
	return regime{t.TTL > t.Timeout, t.Rate > 0, t.Work.Median > t.TTL, t.nodes}
}

// shadowed reports a move that a pair can do without, because another does as much.
//
// To lose or delay the reply to a command that changed nothing, such as a poll, is to
// lose that command or delay the next. And in a plain deduction the lock cannot tell the
// steps of a hold from after-read and before-write, which are worse for the stock.
func (h *hunt) shadowed(m move) bool {
	step := m.position.Step
	return m.position.Idle && m.fault.Do != cancel.Do ||
		h.strategy.Deduct == nil && (step.OnStore() || step == workload.Acquired || step == workload.BeforeRelease)
}

// alikeFaults finds the faults that this lock cannot tell from an earlier one of the
// repertoire, as BUSY and OOM often are: wherever both struck the same kind of place,
// they led to the very same run. A pair needs only the earlier of the two.
func (h *hunt) alikeFaults() map[moveKind]bool {
	if h.unmerged {
		return nil
	}
	type result struct {
		position    *engine.Position
		fingerprint uint64
	}
	earliest := map[result]int{}
	for _, n := range h.traced {
		if n.outcome != nil {
			key := result{n.position, n.outcome.Fingerprint}
			if rank, seen := earliest[key]; !seen || n.rank < rank {
				earliest[key] = n.rank
			}
		}
	}
	alike, standIn := map[moveKind]bool{}, map[moveKind]int{}
	for _, n := range h.traced {
		if n.outcome == nil {
			return nil
		}
		rank, kind := earliest[result{n.position, n.outcome.Fingerprint}], n.kind()
		if earlier, seen := standIn[kind]; !seen {
			// Only another fault of the same name can stand in. Two others may merely both have missed.
			alike[kind], standIn[kind] = rank < n.rank && h.repertoire.at(n.position.Place)[rank].Do == n.fault.Do, rank
		} else if earlier != rank {
			alike[kind] = false
		}
	}
	return alike
}
