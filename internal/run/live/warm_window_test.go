package live

import (
	"testing"
	"time"
)

func TestTheWindowHalvesOnceForEachOverload(t *testing.T) {
	var w window
	fill := func() int {
		for w.running < 400 && w.enter() { //nolint:revive // The condition does the work.
		}
		return w.running
	}
	drain := func(began, now time.Duration, overloaded bool) {
		for w.running > 0 {
			w.leave(began, now, overloaded)
		}
	}
	for i, step := range []struct {
		overloaded bool
		want       int
	}{{false, 400}, {true, 200}, {true, 100}, {true, 50}, {true, 25}, {true, 16}, {true, 16}, {false, 17}} {
		fill()
		began := time.Duration(2*i+1) * time.Second
		if drain(began, began+time.Second, step.overloaded); fill() != step.want {
			t.Fatalf("after round %d there is room for %d runs, want %d", i+1, w.running, step.want)
		}
	}
}
