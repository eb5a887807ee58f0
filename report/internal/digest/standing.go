package digest

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Standing is how one strategy did. Its lists hold situations.
type Standing struct {
	Strategy, Flaw string
	// Applied counts the situations in which the stock was not n/a.
	Applied int
	// Kept and Lost are about the stock. Passed kept it and kept selling. Undecided
	// had no runs, or an unknown verdict on either.
	Kept, Lost, Stuck, Passed, Undecided []string
	// Broke lists the properties that it broke anywhere.
	Broke []checker.Property
	// Cost is that of all its cells together.
	Cost checker.Cost
}

// Sound reports whether the strategy kept the stock and kept selling wherever it was tested.
func (s *Standing) Sound() bool {
	return len(s.Passed) > 0 && len(s.Lost)+len(s.Stuck)+len(s.Undecided) == 0
}

// Standings sums up each strategy.
func (g *Grid) Standings() []Standing {
	standings := make([]Standing, len(g.Strategies))
	for i, strategy := range g.Strategies {
		s := &standings[i]
		s.Strategy, s.Flaw = strategy, g.Flaws[strategy]
		for _, situation := range g.Situations {
			stock, progress := checker.Unknown, checker.Unknown
			if c := g.At(strategy, situation); c != nil {
				stock, progress = c.Properties.Of(checker.Stock).Verdict, c.Properties.Of(checker.Progress).Verdict
				s.Cost.Add(c.Cost)
				s.Broke = slices.Compact(slices.Sorted(slices.Values(append(s.Broke, c.With(checker.Broken)...))))
			}
			if stock != checker.NotApplicable {
				s.Applied++
			}
			for list, belongs := range map[*[]string]bool{
				&s.Kept: stock == checker.Held, &s.Lost: stock == checker.Broken, &s.Stuck: progress == checker.Broken,
				&s.Passed: stock == checker.Held && progress == checker.Held, &s.Undecided: stock == checker.Unknown || progress == checker.Unknown,
			} {
				if belongs {
					*list = append(*list, situation)
				}
			}
		}
	}
	return standings
}

const passed = " kept the stock right and kept selling "

// Answer says in a sentence, with no full stop, which strategies a shop could rely on.
func (g *Grid) Answer() string {
	standings := g.Standings()
	if len(standings) == 1 {
		return g.answerOf(&standings[0])
	}
	var (
		sound  []string
		counts []int
		open   int
	)
	for _, s := range standings {
		if s.Sound() {
			sound, counts = append(sound, s.Strategy), append(counts, len(s.Passed))
		} else if len(s.Lost)+len(s.Stuck) == 0 {
			open++
		}
	}
	who, where := Names(sound, len(standings)), g.scope(counts...)
	switch {
	case open == len(standings):
		return "No strategy has a verdict " + where
	case open > 0 && len(sound) == 0:
		return fmt.Sprintf("No strategy is known to have%s%s; %d had no verdict", passed, where, open)
	case open > 0:
		return fmt.Sprintf("%s%s%s; %d had no verdict", who, passed, where, open)
	case 0 < len(sound) && len(sound) < len(standings):
		who = "Only " + who
	}
	return who + passed + where
}

func (g *Grid) answerOf(s *Standing) string {
	switch name := Name(s.Strategy); {
	case len(s.Lost) > 0:
		return name + " got the stock wrong under " + Some(s.Lost, "scenarios")
	case len(s.Stuck) > 0:
		return name + " got stuck under " + Some(s.Stuck, "scenarios")
	case len(s.Undecided) > 0:
		return name + " has no verdict under " + Some(s.Undecided, "scenarios")
	case !s.Sound():
		return name + " has no verdict under " + Some(g.Situations, "scenarios")
	case len(s.Broke) > 0:
		return name + passed + g.scope(len(s.Passed)) + ", but broke " + words.List("and", s.Broke...)
	default:
		return name + passed + g.scope(len(s.Passed))
	}
}

// scope says where some strategies passed, given the number of situations in which each did.
func (g *Grid) scope(counts ...int) string {
	all := len(g.Situations)
	if all == 1 {
		return "under " + Name(g.Situations[0])
	} else if len(counts) == 0 {
		return "in every scenario that applied"
	}
	least, most := slices.Min(counts), slices.Max(counts)
	if least < most {
		return fmt.Sprintf("in the %d to %d scenarios that applied, of %d", least, most, all)
	} else if most < all {
		return fmt.Sprintf("in the %s that applied, of %d", words.Count(most, "scenario"), all)
	}
	return fmt.Sprintf("across %d scenarios", all)
}
