package results

import (
	"cmp"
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
	// Counts are each the worst of any run.
	checker.Counts
	// OversoldRuns is the number of runs that sold more than the stock.
	OversoldRuns int `json:"oversold_runs"`
	checker.Cost
	// TurnedAwaySquares is the sum of the squares of each run's TurnedAway, from which its spread follows.
	TurnedAwaySquares int64 `json:"turned_away_squares,omitempty"`
	// Notes are warnings that leave the verdicts standing.
	Notes []string `json:"notes,omitempty"`
	// Story tells the broken run with the lowest seed, or the run that was replayed.
	Story *Story `json:"story,omitempty"`
	// Bench is set by the bench command, and Search by the search command.
	Bench  *Bench  `json:"bench,omitempty"`
	Search *Search `json:"search,omitempty"`
}

// Properties holds a cell's verdicts by name. It lacks any property that the
// lockbench which made the results did not know.
type Properties map[checker.Property]*Property

// Of returns the verdict on a property. One that p lacks is n/a.
func (p Properties) Of(property checker.Property) *Property {
	return cmp.Or(p[property], &Property{Verdict: checker.NotApplicable, Reason: "not checked"})
}

// Property is the verdict of a cell's runs: broken if any broke, otherwise
// unknown if any was, otherwise held if any held.
type Property struct {
	Verdict    checker.Verdict `json:"verdict"`
	BrokenRuns int             `json:"broken_runs"`
	// Seed is the lowest seed with this verdict. The fields below come from its run.
	Seed    int64            `json:"seed"`
	Reason  string           `json:"reason,omitempty"`
	Witness *checker.Witness `json:"witness,omitempty"`
	// Replay is the command that makes that run again, if there is one.
	Replay string `json:"replay,omitempty"`
}

// severity orders verdicts from the one that any other overrides.
var severity = []checker.Verdict{checker.NotApplicable, checker.Held, checker.Unknown, checker.Broken}

func rank(v checker.Verdict) int { return slices.Index(severity, v) }

// FromRun returns a cell of one run, which has yet to be named.
func FromRun(report checker.Report, seed int64) Cell {
	c := Cell{Runs: 1, Properties: Properties{}, Counts: report.Counts, Cost: report.Cost, TurnedAwaySquares: report.Cost.TurnedAway * report.Cost.TurnedAway}
	if c.Oversold > 0 {
		c.OversoldRuns = 1
	}
	for property, finding := range report.Findings {
		p := &Property{Verdict: finding.Verdict, Seed: seed, Reason: finding.Reason, Witness: finding.Witness}
		c.Properties[property] = p
		if p.Verdict == checker.Broken {
			p.BrokenRuns = 1
		}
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
	c.Cost.Add(more.Cost)
	c.TurnedAwaySquares += more.TurnedAwaySquares
	c.Properties = c.Properties.plus(more.Properties)
	if len(more.Notes) > 0 {
		c.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Notes, more.Notes))))
	}
	if more.Story != nil && (c.Story == nil || more.Story.Seed < c.Story.Seed) {
		c.Story = more.Story
	}
}

// plus joins the verdicts of two sets of runs. It changes neither, since copies of a cell share them.
func (p Properties) plus(more Properties) Properties {
	sum := Properties{}
	for _, property := range checker.Properties {
		for _, next := range []*Property{p[property], more[property]} {
			if next != nil {
				sum[property] = next.plus(sum[property])
			}
		}
	}
	return sum
}

func (p Property) plus(other *Property) *Property {
	if other == nil {
		return &p
	}
	broken := p.BrokenRuns + other.BrokenRuns
	if cmp.Or(rank(p.Verdict)-rank(other.Verdict), cmp.Compare(other.Seed, p.Seed), cmp.Compare(other.Reason, p.Reason)) < 0 {
		p = *other
	}
	p.BrokenRuns = broken
	return &p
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
