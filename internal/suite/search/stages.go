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
	// outcome is set once the run has been made, if it was traced.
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

func (h *hunt) oneFault(ctx context.Context) error {
	h.singles = h.firstFaults()
	h.spread(h.singles, h.random(orderSingles, 0))
	h.coverage.One.Possible = h.Shard.Share(len(h.singles))
	tried := h.singles
	if h.realTime() {
		tried = h.affordableSingles()
	}
	err := h.trace(ctx, tried, &h.coverage.One.Runs)
	for _, base := range h.bases {
		if !slices.ContainsFunc(h.singles, func(n *node) bool { return n.parent == base && n.outcome == nil }) {
			h.coverage.WholeWorkloads++
		}
	}
	return err
}

// affordableSingles is for a search in real time, whose budget is seldom enough for all the
// single faults. It takes all of those on the first workload, and leaves a fifth of the budget for pairs and mixes.
func (h *hunt) affordableSingles() []*node {
	onFirst := func(n *node) bool { return n.parent == h.bases[0] }
	first := slices.DeleteFunc(slices.Clone(h.singles), func(n *node) bool { return !onFirst(n) })
	rest := slices.DeleteFunc(slices.Clone(h.singles), onFirst)
	return append(first, rest[:min(len(rest), max(0, h.Budget-h.Budget/5-h.begun-len(first)))]...)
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

// moreFaults spends the rest of the budget on pairs. If that is too little for all
// of them, it keeps a fifth for mixes. Mixes also get whatever is left over.
func (h *hunt) moreFaults(ctx context.Context) error {
	if len(h.singles) == 0 {
		return nil
	}
	pairs := h.secondFaults()
	h.spread(pairs, h.random(orderPairs, 0))
	h.coverage.Two.Possible = h.Shard.Share(len(pairs))
	left := h.Budget - h.begun
	if len(pairs) > left {
		pairs = pairs[:left-left/5]
	}
	return h.stage(ctx, left, func(i int) *engine.Job {
		switch {
		case !h.Shard.Has(i):
			return nil
		case i < len(pairs):
			return h.job(pairs[i].scenario())
		}
		return h.job(mix(h.singles, h.random(makeMix, i)))
	}, func(i int, _ *trial) {
		if i < len(pairs) {
			h.coverage.Two.Runs++
		} else {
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
