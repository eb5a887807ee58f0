package search

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/workload"
)

// node is a run in the tree of the search: its parent's scenario with one more fault.
// A root has no fault.
type node struct {
	testbed *testbed
	parent  *node
	move
	// outcome is set once the run has been made, if it has at most one fault.
	outcome *engine.Outcome
}

func (n *node) scenario() workload.Scenario {
	if n.parent == nil {
		return n.testbed.Scenario
	}
	s := n.parent.scenario()
	s.Faults = append(s.Faults, n.on(n.testbed))
	return s
}

// Every shard makes all the runs with no fault and with one, since it needs their
// traces to number the pairs. It counts only its own share of them.

func (h *hunt) noFault(ctx context.Context) error {
	for i := range h.testbeds {
		h.bases = append(h.bases, &node{testbed: &h.testbeds[i]})
	}
	h.coverage.None.Possible = h.Shard.Share(len(h.bases))
	err := h.trace(ctx, h.bases, &h.coverage.None.Runs)
	for _, f := range h.finds {
		h.brokenAnyway[f.symptom.Chain] = true
	}
	return err
}

// oneFault traces the runs with one fault. In real time the budget is seldom enough for all
// of them, so it takes only those on the first workload, and leaves the others to moreFaults.
func (h *hunt) oneFault(ctx context.Context) error {
	h.singles = h.firstFaults()
	h.spread(h.singles, h.random(orderSingles, 0))
	h.coverage.One.Possible = h.Shard.Share(len(h.singles))
	for _, n := range h.singles {
		if h.realTime() && n.parent != h.bases[0] {
			h.postponed = append(h.postponed, n)
		} else {
			h.traced = append(h.traced, n)
		}
	}
	return h.trace(ctx, h.traced, &h.coverage.One.Runs)
}

// wholeWorkloads counts the workloads on which every single fault has been tried.
func (h *hunt) wholeWorkloads() (count int) {
	for _, base := range h.bases {
		if !slices.ContainsFunc(h.singles, func(n *node) bool { return n.parent == base && n.outcome == nil }) {
			count++
		}
	}
	return count
}

// trace makes the runs of some nodes and keeps their outcomes.
func (h *hunt) trace(ctx context.Context, nodes []*node, runs *int) error {
	return h.stage(ctx, len(nodes), func(i int) *engine.Job {
		job := h.tracedJob(nodes[i].scenario())
		job.Twice = nodes[i].parent == nil
		return job
	}, func(i int, t *trial) {
		if nodes[i].outcome = &t.Outcome; h.Shard.Has(i) {
			*runs++
		}
	})
}

// moreFaults spends the rest of the budget. Postponed single faults come first, but leave
// a fifth of the whole. Pairs come next, and if there is too little for all of them, they
// leave a fifth of the rest. Mixes get whatever is left over.
func (h *hunt) moreFaults(ctx context.Context) error {
	if len(h.singles) == 0 {
		return nil
	}
	left := h.Budget - h.begun
	singles, pairs := h.postponed[:min(len(h.postponed), max(0, left-h.Budget/5))], h.secondFaults()
	h.spread(pairs, h.random(orderPairs, 0))
	h.coverage.Two.Possible = h.Shard.Share(len(pairs))
	if room := left - len(singles); len(pairs) > room {
		pairs = pairs[:room-room/5]
	}
	placed := slices.Concat(singles, pairs)
	return h.stage(ctx, left, func(i int) *engine.Job {
		switch {
		case !h.Shard.Has(i):
			return nil
		case i < len(placed):
			return h.job(placed[i].scenario())
		}
		return h.job(h.mix(h.random(makeMix, i)))
	}, func(i int, t *trial) {
		switch {
		case i < len(singles):
			singles[i].outcome = &t.Outcome
			h.coverage.One.Runs++
		case i < len(placed):
			h.coverage.Two.Runs++
		default:
			h.coverage.Mixes++
		}
	})
}

// spread orders nodes at random, but gets to the rare ones early. A node's rank is
// the number of nodes before it that are like it: that put the same fault in a state of
// the same outline, or that pair the same kinds of fault, whichever is fewer. A command
// that the lock sends only after a fault shows code that seldom runs, and comes sooner still.
func (h *hunt) spread(nodes []*node, random *rand.Rand) {
	const headStart = 16
	usual := map[moveKind]bool{}
	for _, base := range h.bases {
		for _, position := range base.outcome.Positions {
			usual[moveKind{step: position.Step, command: position.Name}] = true
		}
	}
	random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	type inOutline struct {
		outline uint64
		fault   *workload.Fault
	}
	outlines, pairings, ranks := map[inOutline]int{}, map[[2]moveKind]int{}, make(map[*node]int, len(nodes))
	for _, n := range nodes {
		outline, pairing := inOutline{n.position.Outline, n.fault}, [2]moveKind{n.parent.kind(), n.kind()}
		if ranks[n] = min(outlines[outline], pairings[pairing]); usual[moveKind{step: n.position.Step, command: n.position.Name}] {
			ranks[n] = (ranks[n] + 1) * headStart
		}
		outlines[outline]++
		pairings[pairing]++
	}
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(ranks[a], ranks[b]) })
}
