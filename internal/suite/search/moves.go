package search

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// The lengths of faults. A hold is 0.3 of the TTL and waiters poll every 0.1, so
// "almost" during a hold and "beyond" before it both end in the successor's hold.
const (
	brief       workload.Span = "0.15*ttl"
	oneRenewal  workload.Span = "0.25*ttl"
	almost      workload.Span = "0.85*ttl"
	beyond      workload.Span = "1.15*ttl"
	manyLeases  workload.Span = "4.5*ttl"
	afterResend workload.Span = "timeout + 0.15*ttl"
)

var (
	crash  = workload.Fault{Do: workload.Crash, Restart: brief}
	cancel = workload.Fault{Do: workload.Cancel}
	refuse = workload.Fault{Do: workload.Partition, For: oneRenewal, Mode: workload.Refusing}

	atStep = []workload.Fault{
		{Do: workload.SlowWork, For: almost}, {Do: workload.SlowWork, For: manyLeases},
		{Do: workload.Pause, For: almost}, {Do: workload.Pause, For: beyond},
		{Do: workload.Partition, For: beyond}, refuse, crash, cancel,
	}
	onNodes = []workload.Fault{
		{Do: workload.Restart}, {Do: workload.Failover, Lag: "0.5*ttl"}, {Do: workload.ClockJump, By: beyond}, {Do: workload.Evict},
	}
	onServer = map[workload.Phase][]workload.Fault{
		workload.Send:     {{Do: workload.Pause, For: beyond}},
		workload.Executed: {crash, cancel},
		workload.Reply:    {{Do: workload.Pause, For: almost}},
	}
	onWire = map[workload.Phase][]workload.Fault{
		workload.Send: {
			{Do: workload.LoseRequest}, {Do: workload.DelayRequest, For: almost}, {Do: workload.DelayRequest, For: afterResend}, refuse,
		},
		workload.Executed: {
			{Do: workload.LoseReply}, {Do: workload.LoseReply, Mode: workload.Refusing},
			{Do: workload.DelayReply, For: brief}, {Do: workload.DelayReply, For: almost}, refuse,
		},
	}
)

// repertoire holds the faults that a strategy's kind must survive, by where they strike.
type repertoire struct {
	atStep          []workload.Fault
	onLock, onStore map[workload.Phase][]workload.Fault
}

func newRepertoire(strategy strategies.Strategy) *repertoire {
	r := &repertoire{atStep: atStep, onLock: map[workload.Phase][]workload.Fault{}, onStore: onServer}
	for phase := range onServer {
		r.onLock[phase] = slices.Concat(onServer[phase], onWire[phase])
	}
	if suite.GuardsStore(strategy.Kind) {
		r.atStep, r.onStore = slices.Concat(atStep, onNodes), r.onLock
	}
	if strategy.Nodes == 0 {
		r.atStep = slices.DeleteFunc(slices.Clone(r.atStep), func(f workload.Fault) bool { return f.Do.Victim() >= workload.OnLink })
	}
	return r
}

func (r *repertoire) at(place fault.Place) []workload.Fault {
	switch {
	case place.Step.OnStore():
		return r.onStore[place.Phase]
	case place.Step.OnWire():
		return r.onLock[place.Phase]
	}
	return r.atStep
}

// move is one fault at one placement.
type move struct {
	placement *fault.Placement
	fault     *workload.Fault
}

// sort is what makes two moves alike: the same fault at the same kind of place.
type sort struct {
	fault *workload.Fault
	step  workload.Step
	won   bool
}

func (m move) sort() sort { return sort{m.fault, m.placement.Step, m.placement.Won} }

func (r *repertoire) moves(placements []fault.Placement) []move {
	var moves []move
	for i := range placements {
		faults := r.at(placements[i].Place)
		for j := range faults {
			moves = append(moves, move{&placements[i], &faults[j]})
		}
	}
	return moves
}

// on makes the move a fault of a ground's scenario.
func (m move) on(g *ground) workload.Fault {
	f, p := *m.fault, m.placement
	f.Step, f.Command, f.When, f.Nth, f.Optional = p.Step, workload.Count(p.Command), p.Phase, workload.Count(p.Nth), true
	if f.Do.Victim() >= workload.OnCommand && !p.Step.OnStore() {
		f.Nodes = g.nodes
	}
	return f
}

// spread orders items at random, but with one of every sort before the second of
// any. Most placements are on polls that fail alike; this gets to the rare ones early.
func spread[T interface{ sort() sort }](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	type ranked struct {
		item T
		rank int
	}
	seen, order := map[sort]int{}, make([]ranked, len(items))
	for i, item := range items {
		order[i] = ranked{item, seen[item.sort()]}
		seen[item.sort()]++
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for i := range order {
		items[i] = order[i].item
	}
}

// mix returns a ground with from two to five of its moves, at random lengths.
func mix(g *ground, moves []move, random *rand.Rand) workload.Scenario {
	s := g.with()
	s.Requests += workload.Count(random.IntN(4))
	s.Stock = 1 + workload.Count(random.IntN(int(s.Requests)))
	for range 2 + random.IntN(4) {
		// The moves are spread, so the early ones cover every sort evenly.
		f := moves[random.IntN(1+random.IntN(len(moves)))].on(g)
		if f.For != "" && random.IntN(2) == 0 {
			f.For = workload.Span(strconv.FormatFloat(float64(1+random.IntN(40))/20, 'f', -1, 64) + "*ttl")
		}
		if f.Step == workload.Acquire && random.IntN(4) == 0 {
			f.Step, f.Command = workload.Renew, workload.Count(1+random.IntN(3))
		}
		s.Faults = append(s.Faults, f)
	}
	return s
}
