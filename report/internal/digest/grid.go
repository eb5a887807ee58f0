package digest

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Grid arranges cells by strategy and by situation: a scenario with the values
// of any fields that were varied.
type Grid struct {
	Strategies, Situations []string

	cells map[[2]string]*results.Cell
}

// NewGrid arranges the cells of r.
func NewGrid(r *results.Results) *Grid {
	g := &Grid{Strategies: r.StrategyNames(), cells: map[[2]string]*results.Cell{}}
	seen := map[string]bool{}
	for i := range r.Cells {
		c := &r.Cells[i]
		situation := c.Situation()
		if !seen[situation] {
			seen[situation], g.Situations = true, append(g.Situations, situation)
		}
		if c.Runs > 0 {
			g.cells[[2]string{c.Strategy, situation}] = c
		}
	}
	return g
}

// At returns a cell, or nil if it has no runs.
func (g *Grid) At(strategy, situation string) *results.Cell {
	return g.cells[[2]string{strategy, situation}]
}

// Outcomes lists the outcomes that some cell has.
func (g *Grid) Outcomes() []Outcome {
	seen := map[Outcome]bool{}
	for _, c := range g.cells {
		seen[OutcomeOf(c)] = true
	}
	return slices.DeleteFunc(slices.Clone(Outcomes), func(o Outcome) bool { return !seen[o] })
}

// Plain is the situation in which to compare costs: calm if it was run, since a
// fault's cost would hide a lock's own, and otherwise the first.
func (g *Grid) Plain() string {
	return g.Situations[max(0, slices.Index(g.Situations, "calm"))]
}

// Standing is how one strategy did. Its lists hold situations.
type Standing struct {
	Strategy string
	// Kept and Lost are about the stock. Undecided had no runs, or no verdict on it or on progress.
	Kept, Lost, Stuck, Undecided []string
	// Cost is that of all its cells together.
	Cost checker.Cost
}

// Sound reports whether the strategy kept the stock and kept selling wherever it was tested.
func (s *Standing) Sound() bool {
	return len(s.Kept) > 0 && len(s.Lost)+len(s.Stuck)+len(s.Undecided) == 0
}

// Standings sums up each strategy.
func (g *Grid) Standings() []Standing {
	standings := make([]Standing, len(g.Strategies))
	for i, strategy := range g.Strategies {
		s := &standings[i]
		s.Strategy = strategy
		for _, situation := range g.Situations {
			c := g.At(strategy, situation)
			if c == nil {
				s.Undecided = append(s.Undecided, situation)
				continue
			}
			s.Cost.Add(c.Cost)
			stock, progress := c.Properties.Of(checker.Stock).Verdict, c.Properties.Of(checker.Progress).Verdict
			for list, belongs := range map[*[]string]bool{
				&s.Kept: stock == checker.Held, &s.Lost: stock == checker.Broken, &s.Stuck: progress == checker.Broken,
				&s.Undecided: stock == checker.Unknown || progress == checker.Unknown,
			} {
				if belongs {
					*list = append(*list, situation)
				}
			}
		}
	}
	return standings
}

// Answer says in a sentence, with no full stop, which strategies a shop could rely on.
func (g *Grid) Answer() string {
	standings := g.Standings()
	where := fmt.Sprintf("across %d scenarios", len(g.Situations))
	if len(g.Situations) == 1 {
		where = "under " + Name(g.Situations[0])
	}
	if len(standings) == 1 {
		return standings[0].answer(where)
	}
	var sound []string
	open := 0
	for _, s := range standings {
		if s.Sound() {
			sound = append(sound, s.Strategy)
		} else if len(s.Lost)+len(s.Stuck) == 0 {
			open++
		}
	}
	who := Names(sound, len(standings))
	if open == len(standings) {
		return "No strategy has a verdict on the stock " + where
	} else if open > 0 {
		where += fmt.Sprintf("; %d had no verdict", open)
	} else if 0 < len(sound) && len(sound) < len(standings) {
		who = "Only " + who
	}
	return who + " kept the stock right and kept selling " + where
}

func (s *Standing) answer(where string) string {
	switch name := Name(s.Strategy); {
	case len(s.Lost) > 0:
		return name + " got the stock wrong under " + Some(s.Lost, "scenarios")
	case len(s.Stuck) > 0:
		return name + " got stuck for good under " + Some(s.Stuck, "scenarios")
	case s.Sound():
		return name + " kept the stock right and kept selling " + where
	default:
		return name + " has no verdict on the stock " + where
	}
}

// Name shortens a user's name so that it leaves room for a sentence around it.
// It keeps the end, where long names often differ.
func Name(name string) string {
	const head, tail = 27, 12
	if runes := []rune(name); len(runes) > head+1+tail {
		return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
	}
	return name
}

// Some lists a few names, or counts many.
func Some(names []string, plural string) string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = Name(name)
	}
	if list := words.List("and", short...); len(names) == 1 || len(list) <= 48 {
		return list
	}
	return fmt.Sprintf("%d %s", len(names), plural)
}

// Names starts a sentence with some of the strategies, out of a total.
func Names(strategies []string, total int) string {
	switch {
	case len(strategies) == 0:
		return "No strategy"
	case len(strategies) == total && total > 2:
		return fmt.Sprintf("All %d strategies", total)
	}
	return Some(strategies, fmt.Sprintf("of %d strategies", total))
}
