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

	results *results.Results
	points  map[[4]string]*results.Cell
}

// NewSweep arranges the cells of a sweep.
func NewSweep(r *results.Results) *Sweep {
	none := results.Axis{Values: []string{""}}
	axes := append(r.Axes(), none, none)
	s := &Sweep{Grid: NewGrid(r), Scenarios: r.ScenarioNames(), X: axes[0], Y: axes[1], results: r, points: map[[4]string]*results.Cell{}}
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

// Region says where a strategy is safe. Subject and Finding make a sentence.
type Region struct{ Subject, Finding string }

// Regions tells each line of the sweep.
func (s *Sweep) Regions() []Region {
	var regions []Region
	for _, scenario := range s.Scenarios {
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
	return fmt.Sprintf("This holds only for the %s, in %s each: a long enough pause outlasts any TTL.",
		tried, RunsInEach(s.results))
}
