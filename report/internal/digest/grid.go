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
	// Flaws says why a strategy is not for production, if it is not.
	Flaws map[string]string
	// Kinds gives what each strategy declares that it survives.
	Kinds map[string]checker.Kind
	// Wrong marks, in a benchmark, the strategies that got the stock wrong at any level.
	Wrong map[string]bool

	cells map[[2]string]*results.Cell
}

// NewGrid arranges the cells of r.
func NewGrid(r *results.Results) *Grid {
	g := &Grid{
		Strategies: r.StrategyNames(), Flaws: map[string]string{}, Kinds: map[string]checker.Kind{},
		Wrong: map[string]bool{}, cells: map[[2]string]*results.Cell{},
	}
	for _, s := range r.Strategies {
		g.Flaws[s.Name], g.Kinds[s.Name] = s.Flaw, checker.Kind(s.Kind)
	}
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

// Flawed is the Warning of a strategy that is not for production.
const Flawed = "flawed"

// Warning says why a cell's costs are no reason to choose its strategy, or is "".
func (g *Grid) Warning(c *results.Cell) string {
	switch {
	case Wrong(c) || g.Wrong[c.Strategy]:
		return "stock wrong"
	case g.Flaws[c.Strategy] != "":
		return Flawed
	case c.Verdict() == checker.Broken:
		return Phrase(c)
	case c.Verdict() != checker.Held || !Kept(c):
		return "no verdict"
	}
	return ""
}

// Contenders keeps the cells that have no Warning, or all of them if each has one.
func (g *Grid) Contenders(cells []*results.Cell) []*results.Cell {
	if sound := slices.DeleteFunc(slices.Clone(cells), func(c *results.Cell) bool { return g.Warning(c) != "" }); len(sound) > 0 {
		return sound
	}
	return cells
}

// Named is the Name of a cell's strategy, with its Warning.
func (g *Grid) Named(c *results.Cell) string {
	if warning := g.Warning(c); warning != "" {
		return Name(c.Strategy) + " (" + warning + ")"
	}
	return Name(c.Strategy)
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
