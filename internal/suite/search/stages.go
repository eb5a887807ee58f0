package search

import (
	"context"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/workload"
)

// The purposes of random sources.
const (
	orderMoves = iota
	orderSingles
	orderSeconds
	makeMix
)

// noFault runs each ground as it is. Every shard does, to learn the placements.
func (h *hunt) noFault(ctx context.Context) error {
	h.moves = make([][]move, len(h.grounds))
	h.coverage.None.Possible = h.Shard.Share(len(h.grounds))
	return h.stage(ctx, len(h.grounds), func(i int) *engine.Job {
		job := h.job(h.grounds[i].with())
		job.Trace, job.Twice = true, true
		return job
	}, func(i int, t *trial) bool {
		h.moves[i] = h.repertoire.moves(t.Placements)
		spread(h.moves[i], h.random(orderMoves, i))
		if h.Shard.Has(i) {
			h.coverage.None.Runs++
		}
		return h.Shard.Has(i)
	})
}

func (h *hunt) oneFault(ctx context.Context) error {
	for ground, moves := range h.moves {
		for _, m := range moves {
			h.singles = append(h.singles, &single{move: m, ground: ground})
		}
	}
	spread(h.singles, h.random(orderSingles, 0))
	h.coverage.One.Possible = h.Shard.Share(len(h.singles))
	return h.stage(ctx, len(h.singles), func(i int) *engine.Job {
		if !h.Shard.Has(i) {
			return nil
		}
		g := &h.grounds[h.singles[i].ground]
		job := h.job(g.with(h.singles[i].on(g)))
		job.Trace = true
		return job
	}, func(i int, t *trial) bool {
		h.singles[i].after = t.Placements
		h.coverage.One.Runs++
		for _, p := range t.Placements {
			h.coverage.Two.Possible += len(h.repertoire.at(p.Place))
		}
		return true
	})
}

// moreFaults spends the rest of the budget on pairs, but for a fifth that it
// keeps for mixes: there are too many pairs for a default budget to finish them.
// A pair belongs to the shard that ran its first fault.
func (h *hunt) moreFaults(ctx context.Context) error {
	if len(h.singles) == 0 {
		return nil
	}
	left, firsts := h.Budget-h.begun, h.favouredFirsts()
	return h.stage(ctx, left, func(i int) *engine.Job {
		first := i % len(h.singles)
		if i < len(firsts) {
			first = firsts[i]
		}
		if !h.Shard.Has(first) {
			return nil
		} else if scenario, ok := h.nextPair(first); ok && i < left-left/5 {
			h.singles[first].paired++
			h.coverage.Two.Runs++
			return h.job(scenario)
		}
		h.coverage.Mixes++
		ground := h.singles[first].ground
		return h.job(mix(&h.grounds[ground], h.moves[ground], h.random(makeMix, i)))
	}, nil)
}

// favouredFirsts picks the first faults of the early pairs: every sort equally,
// but slow work more often, since a long hold is what gives a second fault room.
func (h *hunt) favouredFirsts() []int {
	const pairs, slowWorkWeight = 12_000, 3
	var sorts [][]int
	place := map[sort]int{}
	for i, s := range h.singles {
		if _, ok := place[s.sort()]; !ok {
			place[s.sort()], sorts = len(sorts), append(sorts, nil)
		}
		sorts[place[s.sort()]] = append(sorts[place[s.sort()]], i)
	}
	var firsts []int
	for round := 0; len(firsts) < pairs; round++ {
		for _, members := range sorts {
			weight := 1
			if h.singles[members[0]].fault.Do == workload.SlowWork {
				weight = slowWorkWeight
			}
			for n := range weight {
				firsts = append(firsts, members[(round*weight+n)%len(members)])
			}
		}
	}
	return firsts
}

func (h *hunt) nextPair(first int) (workload.Scenario, bool) {
	s := h.singles[first]
	if s.seconds == nil {
		s.seconds = h.repertoire.moves(s.after)
		spread(s.seconds, h.random(orderSeconds, first))
	}
	if s.paired == len(s.seconds) {
		return workload.Scenario{}, false
	}
	g := &h.grounds[s.ground]
	return g.with(s.on(g), s.seconds[s.paired].on(g)), true
}
