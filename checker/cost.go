package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
)

// Cost is what runs cost, apart from their verdicts. The probes' requests do not
// count. Over several runs the counts are sums and the durations the longest.
type Cost struct {
	// Served is the buyers who got an item or were told "sold out".
	Served int64 `json:"served"`
	Sales  int64 `json:"sales"`
	// TurnedAway is the buyers who certainly got no answer about the stock.
	TurnedAway int64 `json:"turned_away"`
	// Uncertain is the requests whose write may or may not have landed.
	Uncertain int64 `json:"uncertain"`
	// ExpiredOnArrival is the locks whose promise had run out when they were returned.
	ExpiredOnArrival int64 `json:"expired_on_arrival"`
	RoundTrips       int64 `json:"round_trips"`
	// LongestStall is the longest time for which buyers waited on a key and none was served.
	LongestStall time.Duration `json:"longest_stall_ns"`
	// LongestWait is the longest single call to acquire.
	LongestWait time.Duration `json:"longest_wait_ns"`
	// Elapsed is the sum of the runs' lengths on the history's clock, probes included.
	Elapsed time.Duration `json:"elapsed_ns"`
}

// Add folds the cost of further runs into c.
func (c *Cost) Add(more Cost) {
	c.Served += more.Served
	c.Sales += more.Sales
	c.TurnedAway += more.TurnedAway
	c.Uncertain += more.Uncertain
	c.ExpiredOnArrival += more.ExpiredOnArrival
	c.RoundTrips += more.RoundTrips
	c.LongestStall = max(c.LongestStall, more.LongestStall)
	c.LongestWait = max(c.LongestWait, more.LongestWait)
	c.Elapsed += more.Elapsed
}

// Requests is the number of buyers.
func (c Cost) Requests() int64 { return c.Served + c.TurnedAway + c.Uncertain }

// TurnedAwayShare is the fraction of buyers who were turned away.
func (c Cost) TurnedAwayShare() float64 { return float64(c.TurnedAway) / float64(max(1, c.Requests())) }

// RoundTripsPerSale is all round trips to Redis, divided by the items sold.
func (c Cost) RoundTripsPerSale() float64 { return float64(c.RoundTrips) / float64(max(1, c.Sales)) }

func measure(l *ledger) Cost {
	var c Cost
	if l.Events.Len() == 0 {
		return c
	}
	c.Elapsed = l.lastTime() - l.time(0)
	for i := range index(l.Events.Len()) {
		if l.op(i) == history.Command && l.byBuyer(i) {
			c.RoundTrips++
		}
	}
	for _, k := range l.keys {
		l.measureWaits(k, &c)
		l.measureRequests(k, &c)
	}
	return c
}

func (l *ledger) measureWaits(k *keyLedger, c *Cost) {
	for _, w := range k.waits {
		if !l.answered(w) || !l.byBuyer(w.invoke) {
			continue
		}
		e := l.event(w.answer)
		c.LongestWait = max(c.LongestWait, e.T-l.time(w.invoke))
		if e.Type == history.OK && e.HasUntil && e.Until <= e.T {
			c.ExpiredOnArrival++
		}
	}
}

func (l *ledger) measureRequests(k *keyLedger, c *Cost) {
	n := len(k.requests)
	begun, served, ended := make([]index, 0, n), make([]index, 0, n), make([]index, 0, n)
	for _, r := range k.requests {
		if !l.byBuyer(r.invoke) {
			continue
		}
		begun = append(begun, r.invoke)
		ended = append(ended, cmp.Or(max(r.ended, 0), index(l.Events.Len()-1)))
		switch r.outcome {
		case history.OK:
			served = append(served, r.answer)
			if l.event(r.answer).Sold {
				c.Sales++
			}
		case history.Fail:
			c.TurnedAway++
		default:
			c.Uncertain++
		}
	}
	c.Served += int64(len(served))
	slices.Sort(served)
	slices.Sort(ended)
	// A stall starts when a buyer is served, or arrives at an idle key. A buyer
	// who arrives at the instant that another is turned away continues it.
	var since, idleFrom time.Duration
	waiting := 0
	for at, end := range ended {
		for ; len(begun) > 0 && begun[0] <= end; begun = begun[1:] {
			if t := l.time(begun[0]); waiting == 0 && (at == 0 || t > idleFrom) {
				since = t
			}
			waiting++
		}
		waiting--
		idleFrom = l.time(end)
		c.LongestStall = max(c.LongestStall, idleFrom-since)
		if len(served) > 0 && served[0] == end {
			since, served = idleFrom, served[1:]
		}
	}
}
