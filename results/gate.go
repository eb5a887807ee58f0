package results

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
)

// DefaultTolerance is the share by which a cost may exceed its baseline's.
const DefaultTolerance = 0.25

// Demands are what a CI job asks of results.
type Demands struct {
	Require   []checker.Property
	Baseline  *Results
	Tolerance float64
}

// Gate is how results met the demands on them.
type Gate struct {
	Required []checker.Property `json:"required,omitempty"`
	// Compared says that there was a baseline.
	Compared bool      `json:"compared_with_baseline,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
	// CellsNotCompared labels the baseline's cells that the results lack.
	CellsNotCompared []string `json:"cells_not_compared,omitempty"`
	// PropertiesNotCompared lists the properties that the results have and the baseline lacks.
	PropertiesNotCompared []checker.Property `json:"properties_not_compared,omitempty"`
}

// Failure is one way in which a cell fails a CI job.
type Failure struct {
	// Cell is the cell's Label.
	Cell    string `json:"cell"`
	Problem string `json:"problem"`
	Replay  string `json:"replay,omitempty"`
}

// Judge returns nil if nothing is demanded.
func (d *Demands) Judge(r *Results) *Gate {
	if len(d.Require) == 0 && d.Baseline == nil {
		return nil
	}
	gate := &Gate{Required: d.Require, Compared: d.Baseline != nil}
	before := map[string]*Cell{}
	if d.Baseline != nil {
		for i := range d.Baseline.Cells {
			before[d.Baseline.Cells[i].Label()] = &d.Baseline.Cells[i]
		}
	}
	for i := range r.Cells {
		c := &r.Cells[i]
		for _, property := range d.Require {
			if c.Properties.Of(property).Verdict == checker.Broken {
				gate.Failures = append(gate.Failures, c.violation(property))
			} else if r.Shard == nil && !r.Interrupted && r.neverChecked(c, property) {
				gate.Failures = append(gate.Failures, c.failure("%s is required, but is n/a in every cell of %s: %s",
					property, c.Strategy, c.Properties.Of(property).Reason))
			}
		}
		if d.Baseline != nil {
			gate.Failures = append(gate.Failures, d.compare(r, c, before[c.Label()])...)
		}
	}
	if d.Baseline != nil {
		gate.noteGaps(r, d.Baseline)
	}
	return gate
}

// noteGaps records what could not be compared because one side lacks it.
func (g *Gate) noteGaps(r, baseline *Results) {
	made := map[string]bool{}
	for i := range r.Cells {
		made[r.Cells[i].Label()] = true
	}
	for i := range baseline.Cells {
		if label := baseline.Cells[i].Label(); !made[label] {
			g.CellsNotCompared = append(g.CellsNotCompared, label)
		}
	}
	for _, property := range checker.Properties {
		has := func(c Cell) bool { return c.Properties[property] != nil }
		if slices.ContainsFunc(r.Cells, has) && !slices.ContainsFunc(baseline.Cells, has) {
			g.PropertiesNotCompared = append(g.PropertiesNotCompared, property)
		}
	}
}

// neverChecked reports, at a strategy's first cell, that a property is n/a in all
// of them. To require it would be a check that cannot fail.
func (r *Results) neverChecked(first *Cell, property checker.Property) bool {
	if first.Properties.Of(property).Verdict != checker.NotApplicable {
		return false
	}
	var cells []*Cell
	for i := range r.Cells {
		if r.Cells[i].Strategy == first.Strategy {
			cells = append(cells, &r.Cells[i])
		}
	}
	return cells[0] == first && !slices.ContainsFunc(cells, func(c *Cell) bool { return c.Properties.Of(property).Verdict != checker.NotApplicable })
}

func (c *Cell) failure(format string, args ...any) Failure {
	return Failure{Cell: c.Label(), Problem: fmt.Sprintf(format, args...), Replay: c.Properties.Of(checker.Stock).Replay}
}

func (c *Cell) violation(property checker.Property) Failure {
	p := c.Properties.Of(property)
	failure := Failure{c.Label(), fmt.Sprintf("%s is broken in %d of %s", property, p.BrokenRuns, words.Count(c.JudgedRuns(), "run")), p.Replay}
	if p.Witness != nil {
		failure.Problem += ": " + p.Witness.Sentence
	}
	return failure
}

func (d *Demands) compare(r *Results, now, before *Cell) []Failure {
	if before == nil {
		return []Failure{now.failure("the baseline has no such cell")}
	} else if before.Engine != now.Engine {
		return []Failure{now.failure("the baseline is from the %s engine, and this from %s", before.Engine, now.Engine)}
	}
	scenario := r.scenarioYAML(now.Scenario)
	if before.Properties[checker.Handoff] == nil {
		// The step after-check is as new as handoff. No lock in such a baseline could have reached it.
		scenario = withoutFaultsAt("after-check", scenario)
	}
	if change := firstChange(d.Baseline.scenarioYAML(now.Scenario), scenario); change != "" {
		return []Failure{now.failure("the scenario has changed since the baseline: %s", change)}
	}
	var failures []Failure
	for _, property := range checker.Properties {
		// A baseline says nothing of a property that did not exist when it was made.
		if was, is := before.Properties[property], now.Properties.Of(property); was != nil && was.Verdict != is.Verdict {
			failure := now.failure("%s was %s and is now %s", property, was.Verdict, is.Verdict)
			if failure.Replay = is.Replay; is.Witness != nil {
				failure.Problem += ": " + is.Witness.Sentence
			} else if was.Verdict == checker.Broken && was.Replay != "" {
				failure.Replay = was.Replay
			}
			failures = append(failures, failure)
		}
	}
	if now.Bench != nil && before.Bench != nil {
		return append(failures, d.compareBenches(now, before)...)
	}
	return append(failures, d.compareCosts(now, before)...)
}

func (d *Demands) exceeds(is, was, floor float64) bool { return is > was*(1+d.Tolerance)+floor }

// compareCosts leaves out measured times, which one figure for each cell cannot
// tell from noise. The small floors keep a cost of nearly nothing from tripping it.
func (d *Demands) compareCosts(now, before *Cell) []Failure {
	var failures []Failure
	if now.Sales == 0 && before.Sales > 0 {
		failures = append(failures, now.failure("the baseline sold %s, and now none is sold", words.Count(before.Sales, "item")))
	} else if is, was := now.RoundTripsPerSale(), before.RoundTripsPerSale(); before.Sales > 0 && d.exceeds(is, was, 0) {
		failures = append(failures, now.failure("round trips per sale rose from %.1f to %.1f", was, is))
	}
	if is, was := now.TurnedAwayShare(), before.TurnedAwayShare(); d.exceeds(is, was, 0.01) {
		failures = append(failures, now.failure("the share turned away rose from %.1f%% to %.1f%%", 100*was, 100*is))
	}
	for _, t := range []struct {
		name    string
		is, was time.Duration
	}{{"stall", now.LongestStall, before.LongestStall}, {"wait", now.LongestWait, before.LongestWait}} {
		// In a baseline from before handoff, a seed gave another history, and so other extremes.
		if now.Simulated && before.Properties[checker.Handoff] != nil && d.exceeds(float64(t.is), float64(t.was), float64(time.Millisecond)) {
			failures = append(failures, now.failure("the longest %s rose from %s to %s", t.name, words.Duration(t.was), words.Duration(t.is)))
		}
	}
	return failures
}
