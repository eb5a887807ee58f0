package digest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/results"
)

// Answer is the finding of the first scenario in which the stock went wrong, or
// else of the first in which it lacks a verdict, if any.
func (s *Sweep) Answer() string {
	for _, matters := range []func(*results.Cell) bool{Wrong, func(c *results.Cell) bool { return !Judged(c) }} {
		for _, scenario := range s.Scenarios {
			if s.count(scenario, matters) > 0 {
				return s.AnswerUnder(scenario)
			}
		}
	}
	if s.X.Field == "wait" && s.Y.Field == "" {
		return s.TurnedAwayUnder(s.Scenarios[0])
	}
	return Names(s.Strategies, len(s.Strategies)) + " kept the stock at every " + s.fields() + " tried"
}

// count returns the number of a scenario's points that pass a test.
func (s *Sweep) count(scenario string, test func(*results.Cell) bool) (n int) {
	for _, strategy := range s.Strategies {
		for _, y := range s.Y.Values {
			for _, c := range s.Line(strategy, scenario, y) {
				if test(c) {
					n++
				}
			}
		}
	}
	return n
}

func (s *Sweep) fields() string { return strings.TrimSuffix(s.X.Field+" and "+s.Y.Field, " and ") }

func (s *Sweep) safeThroughout(scenario string) []string {
	return slices.DeleteFunc(slices.Clone(s.Strategies), func(strategy string) bool {
		return slices.ContainsFunc(s.Y.Values, func(y string) bool {
			return slices.ContainsFunc(s.Line(strategy, scenario, y), func(c *results.Cell) bool { return !Kept(c) })
		})
	})
}

// AnswerUnder tells the edge of the first safe region that has one, or else who was safe throughout.
func (s *Sweep) AnswerUnder(scenario string) string {
	settings := len(s.X.Values) * len(s.Y.Values)
	points, judged := settings*len(s.Strategies), s.count(scenario, Judged)
	only, open := "only ", ""
	if judged == 0 {
		return "No point has a verdict on the stock under " + Name(scenario)
	} else if judged < points {
		only, open = "", fmt.Sprintf("; %d of %d points had no verdict", points-judged, points)
	}
	if strategy, found := s.Edge(scenario); found {
		return fmt.Sprintf("Under %s, %s kept the stock %sat %s%s", Name(scenario), Name(strategy), only, s.where(s.Line(strategy, scenario, ""), Kept), open)
	}
	safe := s.safeThroughout(scenario)
	who := Names(safe, len(s.Strategies))
	switch {
	case len(safe) == 0 && len(s.Strategies) == 1:
		return fmt.Sprintf("Under %s, %s kept the stock at %d of the %d settings of %s tried%s",
			Name(scenario), Name(s.Strategies[0]), s.count(scenario, Kept), settings, s.fields(), open)
	case len(safe) == 0 && open != "":
		who += " is known to have"
	case 0 < len(safe) && len(safe) < len(s.Strategies) && open == "":
		who = "Only " + who
	}
	return fmt.Sprintf("%s kept the stock at every %s tried under %s%s", who, s.fields(), Name(scenario), open)
}

// Edge finds, where one field was varied, the first strategy that kept the stock at some values and lost it at others.
func (s *Sweep) Edge(scenario string) (strategy string, found bool) {
	for _, strategy := range s.Strategies {
		line := s.Line(strategy, scenario, "")
		if slices.ContainsFunc(line, Kept) && slices.ContainsFunc(line, Wrong) {
			return strategy, true
		}
	}
	return "", false
}

// TurnedAwayUnder tells the strategy that turned the most buyers away, at its worst and its best.
func (s *Sweep) TurnedAwayUnder(scenario string) string {
	var worst *results.Cell
	for _, strategy := range s.Strategies {
		for _, c := range s.Line(strategy, scenario, "") {
			if c != nil && c.TurnedAway > 0 && (worst == nil || c.TurnedAwayShare() > worst.TurnedAwayShare()) {
				worst = c
			}
		}
	}
	if s.count(scenario, func(c *results.Cell) bool { return c != nil && c.Requests() > 0 }) == 0 {
		return "No buyer came under " + Name(scenario)
	} else if worst == nil {
		return fmt.Sprintf("No buyer was turned away at any %s tried under %s", s.X.Field, Name(scenario))
	}
	best := worst
	for _, c := range s.Line(worst.Strategy, scenario, "") {
		if c != nil && c.Requests() > 0 && c.TurnedAwayShare() < best.TurnedAwayShare() {
			best = c
		}
	}
	answer := fmt.Sprintf("%s turned away %s of buyers at %s %s", Name(worst.Strategy), Percent(worst.TurnedAwayShare()), s.X.Field, Name(worst.Param(s.X.Field)))
	if best != worst {
		answer += fmt.Sprintf(", and %s at %s", Percent(best.TurnedAwayShare()), Name(best.Param(s.X.Field)))
	}
	return answer
}
