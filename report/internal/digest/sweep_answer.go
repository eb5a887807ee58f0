package digest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/results"
)

// Answer is the finding of the first scenario in which the stock went wrong, if any.
func (s *Sweep) Answer() string {
	for _, scenario := range s.Scenarios {
		if len(s.safeThroughout(scenario)) < len(s.Strategies) {
			return s.AnswerUnder(scenario)
		}
	}
	if s.X.Field == "wait" && s.Y.Field == "" {
		return s.TurnedAwayUnder(s.Scenarios[0])
	}
	return Names(s.Strategies, len(s.Strategies)) + " kept the stock at every " + s.fields() + " tried"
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
	safe := s.safeThroughout(scenario)
	if strategy, found := s.Edge(scenario); found {
		return fmt.Sprintf("Under %s, %s kept the stock only at %s", Name(scenario), Name(strategy), s.where(s.Line(strategy, scenario, ""), Kept))
	}
	who := Names(safe, len(s.Strategies))
	if len(safe) == 0 && len(s.Strategies) == 1 {
		kept := 0
		for _, y := range s.Y.Values {
			kept += len(slices.DeleteFunc(s.Line(s.Strategies[0], scenario, y), func(c *results.Cell) bool { return !Kept(c) }))
		}
		return fmt.Sprintf("Under %s, %s kept the stock at %d of the %d settings of %s tried",
			Name(scenario), Name(s.Strategies[0]), kept, len(s.X.Values)*len(s.Y.Values), s.fields())
	} else if 0 < len(safe) && len(safe) < len(s.Strategies) {
		who = "Only " + who
	}
	return fmt.Sprintf("%s kept the stock at every %s tried under %s", who, s.fields(), Name(scenario))
}

// Edge finds, where one field was varied, the first strategy that kept the stock at some values but not all.
func (s *Sweep) Edge(scenario string) (strategy string, found bool) {
	for _, strategy := range s.Strategies {
		line := s.Line(strategy, scenario, "")
		if slices.ContainsFunc(line, Kept) && slices.ContainsFunc(line, func(c *results.Cell) bool { return !Kept(c) }) {
			return strategy, true
		}
	}
	return "", false
}

// TurnedAwayUnder tells the strategy that turned the most buyers away, at its worst and its best.
func (s *Sweep) TurnedAwayUnder(scenario string) string {
	var worst, best *results.Cell
	for _, strategy := range s.Strategies {
		for _, c := range s.Line(strategy, scenario, "") {
			if c != nil && c.TurnedAway > 0 && (worst == nil || c.TurnedAwayShare() > worst.TurnedAwayShare()) {
				worst = c
			}
		}
	}
	if worst == nil {
		return fmt.Sprintf("No buyer was turned away at any %s tried under %s", s.X.Field, Name(scenario))
	}
	for _, c := range s.Line(worst.Strategy, scenario, "") {
		if c != nil && (best == nil || c.TurnedAwayShare() < best.TurnedAwayShare()) {
			best = c
		}
	}
	answer := fmt.Sprintf("%s turned away %s of buyers at %s %s", Name(worst.Strategy), Percent(worst.TurnedAwayShare()), s.X.Field, Name(worst.Param(s.X.Field)))
	if best != worst {
		answer += fmt.Sprintf(", and %s at %s", Percent(best.TurnedAwayShare()), Name(best.Param(s.X.Field)))
	}
	return answer
}
