package checker

import (
	"math"
	"time"
)

// never is the rank of an event that did not happen, and later than any other.
const never = math.MaxInt64

// rank orders the events of different workers: one is known to have come before
// another only if its rank is lower. The simulator runs one event at a time, so
// there each has a rank of its own. Elsewhere a clock may tick in milliseconds,
// and equal times prove no order.
//
// Ranks are even, which leaves the odd numbers for the moments between events.
func (l *ledger) rank(i index) int64 {
	switch {
	case i == none:
		return never
	case l.Simulated:
		return 2 * int64(i)
	}
	return 2 * int64(l.time(i))
}

// rankBefore is the rank of the moment just before all events at time t or later.
func (l *ledger) rankBefore(t time.Duration) int64 {
	switch {
	case t > l.lastTime():
		return never
	case l.Simulated:
		return 2*int64(l.firstAt(t)) - 1
	}
	return 2*int64(max(t, l.time(0))) - 1
}

// precedes reports whether event a is known to have come before event b. A
// worker's own events are in order even when their times are equal.
func (l *ledger) precedes(a, b index) bool {
	return l.rank(a) < l.rank(b) || a < b && a != none && l.worker(a) == l.worker(b)
}

// firstAt returns the first event at time t or later.
func (l *ledger) firstAt(t time.Duration) index { return index(l.Events.FirstAt(t)) }

func (l *ledger) lastTime() time.Duration { return l.Events.Time(l.Events.Len() - 1) }

// endTime is the time of the event that ended something, or the end of the history if none did.
func (l *ledger) endTime(end index) time.Duration {
	if end == none {
		return l.lastTime()
	}
	return l.time(end)
}
