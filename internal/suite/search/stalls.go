package search

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
)

// worstStalls says, for each kind of fault, how long one of them can keep buyers
// waiting, the worst first. All figures come from the first testbed, so that they
// can be compared. A fault that lasts is bound to cost its own length, which says nothing
// of the lock, so that is taken off, and so is the longest stall with no fault. A
// run that broke a duty is told as a bug instead.
func (h *hunt) worstStalls() (stalls []results.Stall) {
	base := h.bases[0]
	for _, n := range h.singles {
		if n.parent != base || n.outcome == nil || n.outcome.Fault == "" || len(n.outcome.Symptoms) > 0 {
			continue
		}
		s := n.scenario()
		extra := n.outcome.Report.Cost.LongestStall - base.outcome.Report.Cost.LongestStall - n.fault.For.Longest(&s)
		stall := results.Stall{Fault: string(n.fault.Do), Story: n.outcome.Fault, Extra: extra, TTL: time.Duration(s.TTL), Timeout: time.Duration(s.Timeout)}
		i := slices.IndexFunc(stalls, func(other results.Stall) bool { return other.Fault == stall.Fault })
		if i < 0 {
			i, stalls = len(stalls), append(stalls, results.Stall{Fault: stall.Fault})
		}
		if extra > stalls[i].Extra {
			s.Name = stallName
			stall.Replay = h.Replay(h.strategy.Name, &suite.Variant{Source: "calm", Settings: s.Settings(), Scenario: s}, h.Seed)
			stalls[i] = stall
		}
	}
	// Anything shorter than one sleep of a waiter is chance.
	stalls = slices.DeleteFunc(stalls, func(s results.Stall) bool { return s.Extra <= time.Duration(base.testbed.Retry) })
	slices.SortStableFunc(stalls, func(a, b results.Stall) int { return cmp.Compare(b.Extra, a.Extra) })
	return stalls
}
