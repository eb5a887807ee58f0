package digest

import (
	"cmp"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

// TTLAdvice is the TTL that a sweep recommends for a strategy, at one value of its other field.
type TTLAdvice struct {
	Strategy, Y string
	// TTL is a value that was tried, and Stall what a crash then costs. Both are "" if none can be recommended.
	TTL, Stall string
	// Remark says why there is no TTL, why a shorter one was passed over, or what still breaks.
	Remark string
}

// AdvisesOnTTL reports whether the sweep has tried each TTL against both the worst pause and a crash.
func (s *Sweep) AdvisesOnTTL() bool {
	return s.X.Field == "ttl" && s.Crash != "" && slices.Contains(s.Scenarios, results.WorstPause) && Whole(s.results)
}

// Advise recommends the shortest TTL from which every longer one was safe too. Its
// strategy's kind must also allow it, since a few runs can miss a short lapse of a lock.
func (s *Sweep) Advise(strategy, y string) TTLAdvice {
	a, kind := TTLAdvice{Strategy: strategy, Y: y}, s.Kinds[strategy]
	line := s.Line(strategy, results.WorstPause, y)
	switch {
	case !s.AdvisesOnTTL():
		return a
	case s.Flaws[strategy] != "":
		a.Remark = "flawed, whatever the TTL"
		return a
	case slices.ContainsFunc(s.X.Values, func(x string) bool { return s.undecided(strategy, x, y) }):
		a.Remark = "some runs had no verdict"
		return a
	}
	safeFrom := len(line)
	for safeFrom > 0 && s.safe(strategy, s.X.Values[safeFrom-1], y) {
		safeFrom--
	}
	if kind == checker.LockFree && safeFrom == 0 {
		a.Remark = "it needs no TTL"
		return a
	}
	least, chosen := leastTTL(kind, s.results.HoldIn(line[0])), safeFrom
	for chosen < len(line) && results.Amount(s.X.Values[chosen]) <= least*(1+1e-9) {
		chosen++
	}
	switch {
	case chosen == len(line) && results.Amount(s.X.Values[chosen-1]) <= least*(1+1e-9):
		a.Remark = "try a TTL above " + Seconds(least)
		return a
	case chosen == len(line):
		a.Remark = "even the longest TTL broke"
		return a
	case line[chosen].Verdict() == checker.Broken:
		a.Remark = Phrase(line[chosen]) + ", but the stock stays right"
	case chosen > safeFrom:
		a.Remark = s.X.Values[chosen-1] + " held, but the rule asks for over " + Seconds(least)
	}
	// Real time may have been scaled, and the TTL is not.
	scale := 1.0
	if m := s.results.Machine; m != nil {
		scale = cmp.Or(m.TimeScale, 1)
	}
	a.TTL = s.X.Values[chosen]
	a.Stall = Seconds(s.Price(strategy, a.TTL).LongestStall.Seconds() / scale)
	return a
}

// leastTTL is the number of seconds that a TTL must exceed for a kind of lock.
func leastTTL(kind checker.Kind, hold results.Hold) float64 {
	switch kind {
	case checker.Fenced:
		return hold.Work // The store refuses a holder that is late, so it need only be on time with no pause.
	case checker.Renewing:
		return 1.5 * hold.Pause // It is renewed after each third of the TTL, so two thirds may be all that is left.
	default:
		return hold.Work + hold.Pause
	}
}

// undecided reports whether a point lacks a verdict in a scenario.
func (s *Sweep) undecided(strategy, x, y string) bool {
	return slices.ContainsFunc(s.Scenarios, func(scenario string) bool {
		c := s.Point(strategy, scenario, x, y)
		return c == nil || len(c.With(checker.Unknown)) > 0 || !Judged(c) && (scenario == results.WorstPause || scenario == s.Crash)
	})
}

// safe reports whether nothing broke at a point, in any scenario. A fenced lock may break while its store protects the stock.
func (s *Sweep) safe(strategy, x, y string) bool {
	return !slices.ContainsFunc(s.Scenarios, func(scenario string) bool {
		c := s.Point(strategy, scenario, x, y)
		if s.Kinds[strategy] == checker.Fenced && scenario != s.Crash {
			return Wrong(c) || c.Properties.Of(checker.Progress).Verdict == checker.Broken
		}
		return c.Verdict() == checker.Broken
	})
}
