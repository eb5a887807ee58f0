package search

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// The lengths of faults. A hold is 0.3 of the TTL and waiters poll within 0.14, so
// "almost" during a hold and "beyond" before it both end in the successor's hold.
const (
	brief       workload.Span = "0.15*ttl"
	oneRenewal  workload.Span = "0.25*ttl"
	almost      workload.Span = "0.85*ttl"
	beyond      workload.Span = "1.15*ttl"
	manyLeases  workload.Span = "4.5*ttl"
	afterResend workload.Span = "timeout + 0.15*ttl"
	pastBound   workload.Span = "3*ttl + 2*timeout"
)

var (
	crash   = workload.Fault{Do: "crash", Restart: brief}
	cancel  = workload.Fault{Do: "cancel"}
	refuse  = workload.Fault{Do: "partition", For: oneRenewal, Mode: workload.Refusing}
	restart = workload.Fault{Do: "restart"}

	// Faults on a server, at a worker's step and at each phase of a command.
	onServer = map[workload.Phase][]workload.Fault{
		"": {
			{Do: "slow-work", For: almost}, {Do: "slow-work", For: manyLeases},
			{Do: "pause", For: almost}, {Do: "pause", For: beyond}, {Do: "pause", For: manyLeases}, crash, cancel,
		},
		workload.Send:     {{Do: "pause", For: beyond}},
		workload.Executed: {crash, cancel},
		workload.Reply:    {{Do: "pause", For: almost}},
	}
	// Faults on a command and on the link that it crosses.
	onWire = map[workload.Phase][]workload.Fault{
		workload.Send: {
			{Do: "lose-request"}, {Do: "delay-request", For: almost}, {Do: "delay-request", For: afterResend}, refuse,
			// Clients send a command again after LOADING or READONLY, so those must last to be felt.
			{Do: "error-reply", Error: "BUSY"}, {Do: "error-reply", Error: "OOM"}, {Do: "error-reply", Error: "MISCONF"}, {Do: "error-reply", Error: "NOSCRIPT"},
			{Do: "error-reply", Error: "LOADING", For: oneRenewal}, {Do: "error-reply", Error: "READONLY", For: oneRenewal},
		},
		workload.Executed: {
			{Do: "lose-reply"}, {Do: "lose-reply", Mode: workload.Refusing},
			{Do: "delay-reply", For: brief}, {Do: "delay-reply", For: almost}, refuse,
		},
	}
	// Faults on the lock nodes, at a worker's step.
	onNodes = []workload.Fault{
		{Do: "partition", For: beyond}, refuse,
		restart, {Do: "failover", Lag: "0.5*ttl"}, {Do: "clock-jump", By: beyond}, {Do: "evict"},
	}
	minorityDown = workload.Fault{Do: "partition", For: pastBound, Mode: workload.Refusing, Server: workload.AllServers, Nodes: workload.Minority}
	// A lock owes progress beside a silent node only if its timeout is short, so this has a testbed of its own.
	minoritySilent = workload.Fault{Do: "partition", For: pastBound, Server: workload.AllServers, Nodes: workload.Minority}
)

// repertoire holds the faults to try on a strategy, by where they strike.
type repertoire struct {
	atStep          []workload.Fault
	onLock, onStore map[workload.Phase][]workload.Fault
}

func newRepertoire(strategy strategies.Strategy) *repertoire {
	r := &repertoire{atStep: onServer[""], onLock: map[workload.Phase][]workload.Fault{}, onStore: onServer}
	for phase := range onServer {
		r.onLock[phase] = slices.Concat(onServer[phase], onWire[phase])
	}
	// A plain SET that lands late corrupts the stock under a perfect lock, so only a
	// strategy that guards the store must survive faults on the way there.
	if strategy.Kind.GuardsStore() {
		r.onStore = r.onLock
	}
	if strategy.Nodes > 0 {
		r.atStep = slices.Concat(r.atStep, onNodes)
	}
	if strategy.Nodes > 2 {
		r.atStep = append(r.atStep, minorityDown)
	}
	return r
}

func (r *repertoire) at(place plan.Place) []workload.Fault {
	switch {
	case place.Step == workload.AfterCheck: // Nothing lies between it and before-write.
		return nil
	case place.Step.OnStore():
		return r.onStore[place.Phase]
	case place.Step.OnWire():
		return r.onLock[place.Phase]
	}
	return r.atStep
}

// names lists the faults of the repertoire.
func (r *repertoire) names() []string {
	names := map[string]bool{}
	for _, f := range slices.Concat(r.atStep, r.onLock[workload.Send], r.onLock[workload.Executed]) {
		names[string(f.Do)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// move is one fault at one position.
type move struct {
	position *engine.Position
	fault    *workload.Fault
	// rank is the fault's index in the repertoire for that position.
	rank int
}

// moveKind is what makes two moves alike: the same fault at the same kind of place.
type moveKind struct {
	fault   *workload.Fault
	step    workload.Step
	command string
	won     bool
}

func (m move) kind() moveKind {
	if m.position == nil {
		return moveKind{}
	}
	return moveKind{m.fault, m.position.Step, m.position.Name, m.position.Won}
}

func (r *repertoire) moves(position *engine.Position) (moves []move) {
	faults := r.at(position.Place)
	for i := range faults {
		if code := faults[i].Error; code == "" || slices.Contains(position.Refusals, refusal.Code(code)) {
			moves = append(moves, move{position, &faults[i], i})
		}
	}
	return moves
}

// placed returns a fault moved to a position.
func placed(f workload.Fault, at *engine.Position) workload.Fault {
	f.Step, f.Command, f.When, f.Nth, f.Optional = at.Step, workload.Count(at.Command), at.Phase, workload.Count(at.Nth), true
	return f
}

// on makes the move a fault of a testbed's scenario.
func (m move) on(t *testbed) workload.Fault {
	f := placed(*m.fault, m.position)
	if f.Nodes == "" && fault.Named(string(f.Do)).Strike.Victim().InNetwork() && !f.Step.OnStore() {
		f.Nodes = t.nodes
	}
	return f
}

// mix returns a testbed with from two to five of its single faults, some at random lengths.
func (h *hunt) mix(random *rand.Rand) workload.Scenario {
	singles := h.singles
	// The singles are spread, so the early ones cover every kind evenly.
	pick := func() *node { return singles[random.IntN(1+random.IntN(len(singles)))] }
	t := singles[random.IntN(len(singles))].testbed
	s := t.Scenario
	s.Requests += workload.Count(random.IntN(4))
	s.Stock = 1 + workload.Count(random.IntN(int(s.Requests)))
	for range 2 + random.IntN(4) {
		n := pick()
		for n.testbed != t {
			n = pick()
		}
		f := n.on(t)
		if f.For != "" && random.IntN(2) == 0 {
			f.For = workload.Span(strconv.FormatFloat(float64(1+random.IntN(40))/20, 'f', -1, 64) + "*ttl")
		}
		// Merging keeps the first of a run of polls or renewals. A mix tries the later ones.
		if f.Command > 0 && random.IntN(3) == 0 {
			f.Command += workload.Count(random.IntN(8))
		} else if f.Step == workload.Acquire && random.IntN(4) == 0 {
			f.Step, f.Command = workload.Renew, workload.Count(1+random.IntN(3))
		}
		s.Faults = append(s.Faults, f)
	}
	for h.realTime() && len(s.Faults) > 2 && run.Length(&s) > longestRealMix {
		s.Faults = s.Faults[:len(s.Faults)-1]
	}
	return s
}
