package digest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Sweep is results in which one or two fields were varied.
type Sweep struct {
	*Grid
	Scenarios []string
	// X is the field along which the safe region is told. Y has no Field, and one
	// empty value, when only one field was varied.
	X, Y results.Axis
	// Crash is the scenario that shows what a value costs, where others show what it buys. It may be "".
	Crash string

	results *results.Results
	points  map[[4]string]*results.Cell
}

// NewSweep arranges the cells of a sweep.
func NewSweep(r *results.Results) *Sweep {
	none := results.Axis{Values: []string{""}}
	axes := append(r.Axes(), none, none)
	if axes[1].Field == "ttl" && r.CrashScenario() != "" {
		axes[0], axes[1] = axes[1], axes[0] // Each TTL has its price, under its column.
	}
	s := &Sweep{Grid: NewGrid(r), Scenarios: r.ScenarioNames(), X: axes[0], Y: axes[1], results: r, points: map[[4]string]*results.Cell{}}
	if len(s.Scenarios) > 1 && (s.Y.Field == "" || s.X.Field == "ttl") {
		s.Crash = r.CrashScenario()
	}
	for _, c := range Cells(r) {
		s.points[[4]string{c.Strategy, c.Scenario, c.Param(s.X.Field), c.Param(s.Y.Field)}] = c
	}
	return s
}

// Point returns the cell at a value of each field, or nil.
func (s *Sweep) Point(strategy, scenario, x, y string) *results.Cell {
	return s.points[[4]string{strategy, scenario, x, y}]
}

// Line returns the cells along X. Some may be nil.
func (s *Sweep) Line(strategy, scenario, y string) []*results.Cell {
	line := make([]*results.Cell, len(s.X.Values))
	for i, x := range s.X.Values {
		line[i] = s.Point(strategy, scenario, x, y)
	}
	return line
}

// Struck lists the scenarios other than Crash.
func (s *Sweep) Struck() []string {
	return slices.DeleteFunc(slices.Clone(s.Scenarios), func(name string) bool { return name == s.Crash })
}

// Telling lists the scenarios, less Crash if it held at every point and so has only prices to show.
func (s *Sweep) Telling() []string {
	if s.count(s.Crash, func(c *results.Cell) bool { return c == nil || c.Verdict() != checker.Held }) == 0 {
		return s.Struck()
	}
	return s.Scenarios
}

// Price returns the cell in which a crash stalled a strategy for longest at a value of X, or nil.
func (s *Sweep) Price(strategy, x string) (worst *results.Cell) {
	for _, y := range s.Y.Values {
		if c := s.Point(strategy, s.Crash, x, y); c != nil && (worst == nil || c.LongestStall > worst.LongestStall) {
			worst = c
		}
	}
	return worst
}

// Region says where a strategy is safe. Subject and Finding make a sentence.
type Region struct{ Subject, Finding string }

// Regions tells each line of the sweep.
func (s *Sweep) Regions() []Region {
	var regions []Region
	for _, scenario := range s.Telling() {
		for _, strategy := range s.Strategies {
			subject := strategy + " under " + scenario
			var lines []Region
			for _, y := range s.Y.Values {
				lines = append(lines, Region{subject + " with " + s.Y.Field + "=" + y, s.Tell(s.Line(strategy, scenario, y))})
			}
			if !slices.ContainsFunc(lines, func(r Region) bool { return r.Finding != lines[0].Finding }) {
				if lines = []Region{{subject, lines[0].Finding}}; s.Y.Field != "" {
					lines[0].Finding += ", whatever the " + s.Y.Field
				}
			}
			regions = append(regions, lines...)
		}
	}
	return regions
}

// Tell says where along X a line of cells kept the stock, and where it did not.
func (s *Sweep) Tell(line []*results.Cell) string {
	var parts []string
	for _, part := range []struct {
		verb    string
		applies func(*results.Cell) bool
	}{
		{"kept the stock", Kept},
		{"got the stock wrong", Wrong},
		{"got stuck", func(c *results.Cell) bool {
			return c != nil && c.Properties.Of(checker.Progress).Verdict == checker.Broken
		}},
		{"has no verdict", func(c *results.Cell) bool { return !Judged(c) }},
	} {
		if where := s.where(line, part.applies); where != "" {
			parts = append(parts, part.verb+" at "+where)
		}
	}
	return strings.Join(parts, ", but ")
}

// where names the stretches of a line to which something applies: "ttl 1s to 5s and 20s".
func (s *Sweep) where(line []*results.Cell, applies func(*results.Cell) bool) string {
	var stretches []string
	for first := 0; first < len(line); first++ {
		if !applies(line[first]) {
			continue
		}
		last := first
		for last+1 < len(line) && applies(line[last+1]) {
			last++
		}
		switch values := s.X.Values; {
		case first == last:
			stretches = append(stretches, values[first])
		case last-first+1 == len(line):
			return "every " + s.X.Field + " tried"
		default:
			stretches = append(stretches, values[first]+" to "+values[last])
		}
		first = last
	}
	if stretches == nil {
		return ""
	}
	return s.X.Field + " " + words.List("and", stretches...)
}

// Caveat bounds what a safe region means.
func (s *Sweep) Caveat() string {
	var pauses []string
	for _, axis := range []results.Axis{s.X, s.Y} {
		if axis.Field == "pause" {
			pauses = []string{"up to " + axis.Values[len(axis.Values)-1]}
		}
	}
	if pauses == nil {
		for _, scenario := range s.results.Scenarios {
			if pause := scenario.Pause(); pause != "" && !slices.Contains(pauses, pause) {
				pauses = append(pauses, pause)
			}
		}
	}
	tried := "values and the faults tried"
	if pauses != nil {
		tried = "values and the pauses tried (" + words.List("and", pauses...) + ")"
	}
	caveat := fmt.Sprintf("This holds only for the %s, in %s each", tried, RunsInEach(s.results))
	switch c := s.Point(s.Strategies[0], results.WorstPause, s.X.Values[0], s.Y.Values[0]); {
	case c != nil && c.Param("work") == "":
		return caveat + ", and for work of up to " + Seconds(s.results.HoldIn(c).Work) + ". A long enough pause outlasts any TTL."
	case c == nil && pauses != nil:
		return caveat + ". Each pause came where its scenario puts it, which may not be the worst moment."
	}
	return caveat + ": a long enough pause outlasts any TTL."
}
