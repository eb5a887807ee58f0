package checker_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
)

func TestEqualTimesOfDifferentWorkersProveNoOrder(t *testing.T) {
	const held, broken = checker.Held, checker.Broken
	for _, c := range []struct {
		name     string
		a, b     string
		property checker.Property
		want     checker.Verdict
	}{
		{"a handover", hold(1, "a", "") + ";" + release(5, "a"), hold(5, "b", ""), checker.Exclusion, held},
		{"a handover of promises", hold(1, "a", "until:9") + ";" + release(5, "a"), hold(5, "b", "until:9"), checker.Lease, held},
		{"an instant at the start", hold(1, "a", ""), hold(1, "b", "") + ";" + release(1, "b"), checker.Exclusion, held},
		{"an instant in the middle", hold(1, "a", ""), hold(2, "b", "") + ";" + release(2, "b"), checker.Exclusion, broken},
		{"both stay", hold(1, "a", ""), hold(1, "b", ""), checker.Exclusion, broken},
		{"a worker that re-enters before it leaves", hold(1, "a", "hold:1") + ";" + hold(2, "a", "hold:2") + "; 2 a invoke release hold:1",
			hold(2, "b", "") + ";" + release(2, "b"), checker.Exclusion, broken},
		{"a renewal beside another's acquire", "1 a ok renew until:5", hold(1, "b", ""), checker.Exclusion, held},
		{"sales that touch", sale(1, 2, "a", 0), sale(2, 3, "b", 1) + "; 3 - ok audit left:0", checker.Stock, held},
		{"one worker's sales that touch", sale(1, 2, "a", 0) + ";" + sale(2, 3, "a", 1), "4 - ok audit left:0", checker.Stock, broken},
		{"an audit beside a sale", sale(1, 2, "a", 1), "2 - ok audit left:2", checker.Stock, held},
		{"audits that touch", sale(1, 2, "a", 1) + "; 3 a invoke audit; 4 a ok audit left:1", "4 b invoke audit; 5 b ok audit left:1", checker.Stock, held},
		{"only the other's unknown outcome fits", sale(1, 2, "a", 0) + "; 2 a invoke deduct", "2 b invoke deduct; 3 - ok audit left:0", checker.Stock, held},
		{"only its own unknown outcome would fit", sale(1, 2, "a", 0) + "; 2 a invoke deduct", "3 - ok audit left:0", checker.Stock, broken},
	} {
		for _, lines := range [][]string{{c.a, c.b}, {c.b, c.a}} {
			r := check(t, stocked, lines...)
			if f := r.Findings[c.property]; f.Verdict != c.want || c.want == held && r.Counts != (checker.Counts{}) {
				t.Errorf("%s, from %q: %s with %+v, want %s", c.name, lines[0], outcome(f), r.Counts, c.want)
			}
		}
	}
}

// anyOrder reports whether legal accepts some order of the events that keeps to
// their times and to each worker's own order. The first done events stay put.
func anyOrder(h *draft, done int, legal func(*draft) bool) bool {
	events := h.Events
	if done == len(events) {
		return legal(h)
	}
	for i := done; i < len(events) && events[i].T == events[done].T; i++ {
		if slices.ContainsFunc(events[done:i], func(e history.Event) bool { return e.Worker == events[i].Worker }) {
			continue
		}
		next := &draft{History: h.History, Events: slices.Concat(events[:done], events[i:i+1], events[done:i], events[i+1:])}
		if anyOrder(next, done+1, legal) {
			return true
		}
	}
	return false
}

// joinLogs reorders a history as if each worker had kept a log, and the logs had been joined in a random order.
func joinLogs(h *draft, seed uint64) *draft {
	random, place := rand.New(rand.NewPCG(seed, 2)), map[string]int{}
	for _, e := range h.Events {
		place[e.Worker] = random.Int()
	}
	joined := *h
	joined.Events = slices.SortedStableFunc(slices.Values(h.Events), func(a, b history.Event) int {
		return cmp.Or(cmp.Compare(a.T, b.T), cmp.Compare(place[a.Worker], place[b.Worker]))
	})
	return &joined
}

func TestAPropertyBreaksOnlyIfEveryOrderOfTiesBreaksIt(t *testing.T) {
	locks := shop{workers: 3, requests: 4, stock: 4, intrude: 0.3, crash: 0.05, ttl: 12, coarse: true}
	sales := shop{workers: 3, requests: 4, stock: 4, unlocked: true, garble: 0.2, unknown: 0.3, coarse: true}
	for property, c := range map[checker.Property]struct {
		shop  shop
		legal func(*draft) bool
	}{checker.Exclusion: {locks, wholeExclusion}, checker.Lease: {locks, wholeLease}, checker.Stock: {sales, wholeStock}} {
		var broken, savedByTies int
		for seed := range uint64(2500) {
			h := c.shop.generate(seed)
			for i := range h.Events {
				h.Events[i].T /= 3
				h.Events[i].Until /= 3
			}
			h = joinLogs(h, seed)
			report, err := checker.Check(h.packed())
			if property != checker.Stock {
				h.Events = slices.DeleteFunc(h.Events, func(e history.Event) bool { return !e.HasUntil && !leaves(e) })
			}
			legal := anyOrder(h, 0, c.legal)
			if f := report.Findings[property]; err != nil || legal == (f.Verdict == checker.Broken) {
				t.Fatalf("seed %d: %s is %s, %v; but legal = %v", seed, property, outcome(f), err, legal)
			}
			if !legal {
				broken++
			} else if !c.legal(h) {
				savedByTies++
			}
		}
		if broken < 20 || savedByTies < 20 {
			t.Errorf("%s: only %d histories broke it, and %d hung on a tie", property, broken, savedByTies)
		}
	}
}

func TestNoVerdictDependsOnTheOrderInWhichLogsAreJoined(t *testing.T) {
	for seed := range uint64(300) {
		h := fleet{requests: 8, faults: 0.01, crash: 0.001, intrude: 0.003, leak: 0.1}.generate(seed)
		h.Simulated, h.TTL, h.Handoff = false, h.TTL/5, h.Handoff/5
		for i := range h.Events {
			h.Events[i].T /= 5
			h.Events[i].Until /= 5
		}
		want, err := checker.Check(h.packed())
		got, joinedErr := checker.Check(joinLogs(h, seed).packed())
		if err != nil || joinedErr != nil || got.Counts != want.Counts {
			t.Fatalf("seed %d: %+v, %v; joined %+v, %v", seed, want.Counts, err, got.Counts, joinedErr)
		}
		for _, property := range checker.Properties {
			if got, want := got.Findings[property], want.Findings[property]; got.Verdict != want.Verdict {
				t.Fatalf("seed %d: %s is %s, but joined it is %s", seed, property, outcome(want), outcome(got))
			}
		}
	}
}
