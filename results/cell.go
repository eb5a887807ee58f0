package results

import (
	"slices"

	"github.com/lockbench/lockbench/checker"
)

// Cell is the runs of one strategy in one scenario.
type Cell struct {
	Strategy string  `json:"strategy"`
	Scenario string  `json:"scenario"`
	Params   []Param `json:"params,omitempty"`
	Engine   string  `json:"engine"`
	// Simulated says that the cell's times are virtual.
	Simulated  bool       `json:"simulated,omitempty"`
	Runs       int        `json:"runs"`
	Properties Properties `json:"properties"`
	// Counts and SoldTwice are each the worst of any run.
	checker.Counts
	SoldTwice int64 `json:"sold_twice,omitempty"`
	// OversoldRuns is the number of runs that sold more than the stock.
	OversoldRuns int `json:"oversold_runs"`
	checker.Cost
	// TurnedAwaySquares is the sum of the squares of each run's TurnedAway, from which its spread follows.
	TurnedAwaySquares int64 `json:"turned_away_squares,omitempty"`
	// Notes are warnings that leave the verdicts standing.
	Notes []string `json:"notes,omitempty"`
	// Story tells the first run that broke the Worst property, or the run that was replayed.
	Story *Story `json:"story,omitempty"`
	// Bench is set by the bench command, and Search by the search command.
	Bench  *Bench  `json:"bench,omitempty"`
	Search *Search `json:"search,omitempty"`
}

// FromRun returns a cell of one run, which has yet to be named.
func FromRun(report checker.Report, seed int64) Cell {
	c := Cell{Runs: 1, Properties: Properties{}, Counts: report.Counts, Cost: report.Cost, TurnedAwaySquares: report.Cost.TurnedAway * report.Cost.TurnedAway}
	if c.Oversold > 0 {
		c.OversoldRuns = 1
	}
	if report.Findings[checker.Stock].Verdict == checker.Broken {
		c.SoldTwice = report.SoldTwice
	}
	for property, finding := range report.Findings {
		c.Properties[property] = newProperty(finding, seed)
	}
	return c
}

// Add folds further runs into c. The order in which runs are added does not matter.
func (c *Cell) Add(more *Cell) {
	if c.Search != nil && more.Search != nil && c.mergeSearch(more) || more.Runs == 0 {
		return
	}
	c.Runs += more.Runs
	c.OversoldRuns += more.OversoldRuns
	c.Counts = checker.Counts{
		Oversold: max(c.Oversold, more.Oversold), LostUpdates: max(c.LostUpdates, more.LostUpdates), Vanished: max(c.Vanished, more.Vanished),
	}
	c.SoldTwice = max(c.SoldTwice, more.SoldTwice)
	c.Cost.Add(more.Cost)
	c.TurnedAwaySquares += more.TurnedAwaySquares
	c.Properties = c.Properties.plus(more.Properties)
	if len(more.Notes) > 0 {
		c.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Notes, more.Notes))))
	}
	// The run that speaks for the sum also spoke for its own part, whose story it is.
	_, worst := c.Worst()
	if c.Story == nil || more.Story != nil && c.Story.Seed != worst.Seed && (more.Story.Seed == worst.Seed || more.Story.Seed < c.Story.Seed) {
		c.Story = more.Story
	}
}

// JudgedRuns is the number of runs that the verdicts and costs are of. That is all
// of them, unless a search has found a counter-example, which is a single run.
func (c *Cell) JudgedRuns() int {
	if c.Search != nil && c.Search.Found != nil {
		return 1
	}
	return c.Runs
}

// With lists the properties that have a verdict.
func (c *Cell) With(verdict checker.Verdict) []checker.Property {
	return slices.DeleteFunc(slices.Clone(checker.Properties), func(p checker.Property) bool { return c.Properties.Of(p).Verdict != verdict })
}

// Worst returns the property that speaks for the cell: the one with the most
// severe verdict, and among equals the one that matters most to a shop.
func (c *Cell) Worst() (checker.Property, *Property) {
	worst := slices.MaxFunc(checker.ByImportance, func(a, b checker.Property) int {
		return rank(c.Properties.Of(a).Verdict) - rank(c.Properties.Of(b).Verdict)
	})
	return worst, c.Properties.Of(worst)
}

// Verdict sums the cell up in one word.
func (c *Cell) Verdict() checker.Verdict {
	_, worst := c.Worst()
	return worst.Verdict
}

// Any reports whether a property of any cell has a verdict.
func (r *Results) Any(verdict checker.Verdict) bool {
	return slices.ContainsFunc(r.Cells, func(c Cell) bool { return len(c.With(verdict)) > 0 })
}
