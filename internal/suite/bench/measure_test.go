package bench

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockbench/lockbench/history"
)

const ms = time.Millisecond

// script builds a history from times in milliseconds.
type script struct{ Events []history.Event }

func (s *script) add(at int, worker string, e history.Event) {
	e.T, e.Worker, e.Key = time.Duration(at)*ms, worker, "sku-1"
	s.Events = append(s.Events, e)
}

func (s *script) ask(worker string, at int) {
	s.add(at, worker, history.Event{Type: history.Invoke, Op: history.Deduct})
	s.add(at, worker, history.Event{Type: history.Invoke, Op: history.Acquire})
}

// sell makes three round trips, and answers a millisecond after its release.
func (s *script) sell(worker string, asked, got, released int) {
	s.ask(worker, asked)
	s.add(got, worker, history.Event{Type: history.OK, Op: history.Acquire})
	for range 3 {
		s.add(released, worker, history.Event{Type: history.Invoke, Op: history.Command})
	}
	s.add(released, worker, history.Event{Type: history.Invoke, Op: history.Release})
	s.add(released+1, worker, history.Event{Type: history.OK, Op: history.Release})
	s.add(released+1, worker, history.Event{Type: history.OK, Op: history.Deduct, Sold: true})
}

func (s *script) refuse(worker string, asked, at int) {
	s.ask(worker, asked)
	s.add(at, worker, history.Event{Type: history.Fail, Op: history.Acquire})
	s.add(at, worker, history.Event{Type: history.Fail, Op: history.Deduct})
}

func (s *script) history() *history.History {
	h := &history.History{Events: history.LogOf(s.Events...)}
	h.Events.Sort()
	return h
}

func (s *script) measure(l load) sample { return measure(s.history(), l) }

func inMillis(p50, rest float64) percentiles {
	return percentiles{p50 * 1e6, rest * 1e6, rest * 1e6, rest * 1e6}
}

func TestFiguresOfAWorkedExample(t *testing.T) {
	var s script
	s.sell("a", 0, 50, 60) // in the warm-up
	s.sell("a", 100, 102, 110)
	s.sell("b", 105, 117, 120) // waited for a's release: a hand-off of 7 ms
	s.sell("a", 200, 204, 210) // found the lock free: no hand-off
	s.refuse("b", 205, 206)
	s.refuse("c", 10, 601) // starved until the run was stopped
	s.sell(history.ProbeWorker, 700, 701, 702)

	got := s.measure(load{workers: 3, requests: math.MaxInt32, warmup: 100 * ms, limit: 600 * ms})
	want := sample{
		salesPerSecond: 3 / 0.5, handOff: 7e6, fairness: 9.0 / (3 * (4 + 1)), turnedAway: 1.0 / 4, tripsPerSale: 3,
		acquire: inMillis(4, 590), endToEnd: inMillis(11, 590), cutShort: 1,
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(sample{}), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestAStallIsNotHiddenAtAFixedRate(t *testing.T) {
	// One worker has 100 requests, due every 10 ms. It answers 20 in a millisecond each, and then hangs.
	var s script
	for i := range 21 {
		s.add(10*i, "a", history.Event{Type: history.Invoke, Op: history.Deduct, HasUntil: true})
		if i < 20 {
			s.add(10*i+1, "a", history.Event{Type: history.OK, Op: history.Deduct, Sold: true})
		}
	}
	l := load{workers: 1, requests: 100, rate: 100, enough: true, limit: time.Second}
	for i := range s.Events {
		s.Events[i].Until = l.due(i / 2)
	}
	got := s.measure(l)
	// The other 80 have waited 10, 20, ... 800 ms, so the 50th of all is the 30th of them.
	want := percentiles{300e6, 790e6, 800e6, 800e6}
	if diff := cmp.Diff(want, got.endToEnd, cmpopts.EquateApprox(1e-6, 0)); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(strings.Join(got.notes, ""), "fell behind") {
		t.Errorf("got the notes %q", got.notes)
	}
	if !math.IsNaN(got.acquire[0]) || !math.IsNaN(got.handOff) {
		t.Errorf("with no lock, acquire is %v and hand-off %v", got.acquire, got.handOff)
	}
}

func TestALateRequestIsTimedFromWhenItWasDue(t *testing.T) {
	var s script
	s.add(40, "a", history.Event{Type: history.Invoke, Op: history.Deduct, HasUntil: true})
	s.add(41, "a", history.Event{Type: history.OK, Op: history.Deduct, Sold: true})
	got := s.measure(load{workers: 1, requests: 1, rate: 10, enough: true, limit: 100 * ms})
	if got.endToEnd != inMillis(41, 41) || got.salesPerSecond != 10 || got.notes != nil {
		t.Errorf("got %+v, want 41 ms, 10 sales a second and no notes", got)
	}
}

func TestMeasuringEndsWithTheStockOrTheRequests(t *testing.T) {
	for name, requests := range map[string]int{"stock": 100, "requests": 3} {
		var s script
		s.sell("a", 0, 1, 9) // in the warm-up, which is still a fifth of the run
		s.sell("a", 30, 31, 39)
		s.add(90, "a", history.Event{Type: history.Invoke, Op: history.Deduct})
		s.add(100, "a", history.Event{Type: history.OK, Op: history.Deduct, Sold: name == "requests"})
		got := s.measure(load{workers: 1, requests: requests, warmup: time.Second, limit: 5 * time.Second})
		if want := map[string]float64{"stock": 12.5, "requests": 25}[name]; got.salesPerSecond != want || len(got.notes) != 1 {
			t.Errorf("out of %s: %v sales a second with the notes %q, want %v and a note", name, got.salesPerSecond, got.notes, want)
		}
	}
}
