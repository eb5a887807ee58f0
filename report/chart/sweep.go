package chart

import (
	"fmt"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

const intervalNote = "Upright lines are 95% confidence intervals."

// linesPerChart is few, because most lines of a sweep run along the same two levels.
const linesPerChart = 8

type sweep struct {
	*digest.Sweep
	// source says how the runs were made, and caveat what they cannot show.
	source, caveat string
	// seconds is the unit of a stall.
	seconds string
}

func sweepCharts(r *results.Results) []*Chart {
	s := &sweep{Sweep: digest.NewSweep(r), source: digest.RunsInEach(r) + digest.Clock(&r.Cells[0])}
	s.caveat, s.seconds = s.Caveat(), "s"
	if digest.Simulated(r) {
		s.seconds = "simulated s"
	}
	var charts []*Chart
	broke := r.Any(checker.Broken)
	for _, scenario := range s.Struck() {
		if s.Y.Field != "" {
			charts = append(charts, s.heatMaps(scenario)...)
			continue
		}
		if s.X.Field == "wait" {
			charts = append(charts, s.turnedAway(scenario)...)
		}
		if s.X.Field != "wait" || broke {
			charts = append(charts, s.tradeOffs(scenario, s.Crash)...)
		}
	}
	return charts
}

func (s *sweep) name(kind, scenario string) string {
	name := kind + "_" + outdir.SafeName(s.X.Field)
	if s.Y.Field != "" {
		name += "_" + outdir.SafeName(s.Y.Field)
	}
	return name + "_" + outdir.SafeName(scenario)
}

// graph measures the strategies' cells under a scenario, and returns the cells too.
func (s *sweep) graph(strategies []string, scenario string, measure func(*results.Cell) reading) (*graph, []*results.Cell) {
	g := &graph{axis: s.X.Field + " (the values tried)", steps: s.X.Values, scale: scale{high: 1}, tick: digest.Percent}
	var cells []*results.Cell
	for _, strategy := range strategies {
		line := series{flawTag(s.Grid, strategy), make([]reading, len(g.steps))}
		for i, c := range s.Line(strategy, scenario, "") {
			if c != nil {
				line.readings[i], cells = measure(c), append(cells, c)
			}
		}
		g.series = append(g.series, line)
	}
	return g, cells
}

// stalls graphs the longest stall.
func (s *sweep) stalls(strategies []string, scenario string) (*graph, []*results.Cell) {
	g, cells := s.graph(strategies, scenario, func(c *results.Cell) reading {
		stall := c.LongestStall.Seconds()
		return reading{stall, stall, stall, c.Requests() > 0}
	})
	g.heading, g.scale, g.tick = "Longest stall under "+digest.Name(scenario)+" ("+s.seconds+")", fromZero(extent(g.series)...), plain
	return g, cells
}

// tradeOffs set what a value buys under a scenario beside what it costs: under
// a crash if that was run, and otherwise under the same scenario.
func (s *sweep) tradeOffs(scenario, crash string) []*Chart {
	var charts []*Chart
	title := s.AnswerUnder(scenario) + s.price(scenario, crash)
	for _, strategies := range pages(s.Strategies, linesPerChart) {
		safety, cells := s.graph(strategies, scenario, func(c *results.Cell) reading {
			rate := c.StockBrokenRate()
			return reading{rate.Share, rate.Low, rate.High, digest.Judged(c)}
		})
		safety.heading = "Runs with the stock wrong under " + digest.Name(scenario)
		cost, _ := s.stalls(strategies, scenario)
		if crash != "" {
			var more []*results.Cell
			cost, more = s.stalls(strategies, crash)
			cells = append(cells, more...)
		}
		body := sideBySide(safety, cost)
		if len(extent(safety.series)) == 0 {
			body = sideBySide(cost)
		}
		charts = append(charts, &Chart{
			Name: s.name("trade-off", scenario), Title: title, Note: s.caveat, footnote: "Each point is " + s.source + ". " + intervalNote,
			body: body, data: rowsOf(cells),
		})
	}
	return numbered(charts)
}

// price is what a crash costs the first strategy whose safe region has an edge: at its
// recommended TTL, or else at its cheapest value in the region.
func (s *sweep) price(scenario, crash string) string {
	strategy, found := s.Edge(scenario)
	if !found || crash == "" {
		return ""
	}
	if s.AdvisesOnTTL() {
		if a := s.Advise(strategy, ""); a.TTL != "" {
			return fmt.Sprintf("; at %s, a crash stalls sales for %s", digest.Name(a.TTL), a.Stall)
		}
		return ""
	}
	var cheapest *results.Cell
	for i, c := range s.Line(strategy, crash, "") {
		// Only a stall that is known to have ended has a length.
		ended := c != nil && c.Properties.Of(checker.Progress).Verdict == checker.Held
		if ended && digest.Kept(s.Point(strategy, scenario, s.X.Values[i], "")) && (cheapest == nil || c.LongestStall < cheapest.LongestStall) {
			cheapest = c
		}
	}
	if cheapest == nil {
		return ""
	}
	return fmt.Sprintf("; at %s, a crash stalls sales for %s", digest.Name(cheapest.Param(s.X.Field)), words.Duration(cheapest.LongestStall))
}

func (s *sweep) turnedAway(scenario string) []*Chart {
	var charts []*Chart
	title := s.TurnedAwayUnder(scenario)
	for _, strategies := range pages(s.Strategies, linesPerChart) {
		g, cells := s.graph(strategies, scenario, func(c *results.Cell) reading {
			rate := c.TurnedAwayRate()
			return reading{rate.Share, rate.Low, rate.High, c.Requests() > 0}
		})
		if len(cells) == 0 {
			continue
		}
		g.heading = "Buyers turned away under " + digest.Name(scenario)
		charts = append(charts, &Chart{
			Name: s.name("turned-away", scenario), Title: title,
			Note: "Each point is " + s.source + ". " + intervalNote, body: sideBySide(g), data: rowsOf(cells),
		})
	}
	return numbered(charts)
}
