package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

type bench struct {
	*digest.Bench
	// busiest is the cells of the most contended level, from the fastest.
	busiest []*results.Cell
	// source says how the runs were made, and load what the busiest level was.
	source, load string
	// interval says what a line through a figure is.
	interval string
}

func benchCharts(r *results.Results) []*Chart {
	b := &bench{Bench: digest.NewBench(r)}
	if b.busiest = b.Busiest(); len(b.busiest) == 0 {
		return nil
	}
	top := b.busiest[0]
	b.load, b.source = b.Load(top), "Medians of "+digest.RunsInEach(r)+digest.Clock(top)
	if m := r.Machine; m != nil {
		b.source += fmt.Sprintf(": %s, %s", m.Server, words.Count(m.Cores, "core"))
	}
	if top.Bench.Delay > 0 {
		b.source += ", " + words.Duration(top.Bench.Delay) + " added to each round trip"
	}
	if top.Bench.Rate > 0 {
		b.source += ", " + digest.Figure(top.Bench.Rate) + " buyers a second"
	}
	b.source += "."
	b.interval = " A line through a figure is its " + digest.Interval(b.busiest) + "."
	return slices.Concat(b.throughput(), b.latency(), b.safety(), roundTrips(b.Grid, b.Levels[0].Situation))
}

func (b *bench) throughput() []*Chart {
	var steps []string
	for _, level := range b.Levels {
		steps = append(steps, strconv.Itoa(level.Sample.Bench.Workers))
	}
	// Levels that differ in more than their workers need their full names.
	if len(slices.Compact(slices.Clone(steps))) < len(steps) {
		for i, level := range b.Levels {
			steps[i] = level.Situation
		}
	}
	var charts []*Chart
	title := b.Answer()
	for _, strategies := range pages(b.Strategies, maxRows) {
		g := &graph{heading: "Sales per second (log scale)", axis: "competing workers", steps: steps, tick: digest.Figure}
		chart := &Chart{Name: "throughput", Title: title, Note: b.source + b.interval, body: sideBySide(g)}
		var cells []*results.Cell
		for _, strategy := range strategies {
			line := series{tag{strategy: strategy}, make([]reading, len(steps))}
			for i, level := range b.Levels {
				if c := b.At(strategy, level.Situation); c != nil && c.Bench != nil {
					e := c.Bench.SalesPerSecond
					line.warning = cmp.Or(b.Warning(c), line.warning)
					line.readings[i], cells = reading{e.Median, e.Low, e.High, e.Median > 0}, append(cells, c)
				}
			}
			g.series = append(g.series, line)
		}
		if slices.ContainsFunc(g.series, func(line series) bool { return line.warning != "" }) {
			chart.footnote = "The speed of a strategy with a warning beside its name does not count. "
		}
		if slices.ContainsFunc(cells, func(c *results.Cell) bool { return c.Bench.SalesPerSecond.Median <= 0 }) {
			chart.footnote += "A level with no sales has no point."
		}
		g.scale, chart.data = logarithmic(extent(g.series)...), rowsOf(cells)
		charts = append(charts, chart)
	}
	return numbered(charts)
}

// tiers go from the safest. Only the last is what the benchmark found.
var tiers = []string{
	"Meant to survive any pause", "Meant to survive slow work", "Safe while work fits the TTL",
	"Makes no claim", "Has a known flaw", "Got the stock wrong here",
}

func (b *bench) tier(c *results.Cell) int {
	tier, claimed := map[checker.Kind]int{checker.Fenced: 0, checker.LockFree: 0, checker.Renewing: 1, checker.Fixed: 2}[b.Kinds[c.Strategy]]
	switch {
	case b.Wrong[c.Strategy]:
		return 5
	case b.Flaws[c.Strategy] != "":
		return 4
	case !claimed:
		return 3
	}
	return tier
}

func (b *bench) safety() []*Chart {
	cells := slices.Clone(b.busiest)
	slices.SortStableFunc(cells, func(x, y *results.Cell) int { return b.tier(x) - b.tier(y) })
	speed := func(c *results.Cell) string { return digest.Figure(c.Bench.SalesPerSecond.Median) }
	title := fmt.Sprintf("The fastest of the safest here is %s, at %s sales a second", digest.Name(cells[0].Strategy), speed(cells[0]))
	if b.Warning(cells[0]) != "" {
		title = b.Answer()
	}
	var (
		values []float64
		charts []*Chart
	)
	for _, c := range cells {
		values = append(values, c.Bench.SalesPerSecond.Median, c.Bench.SalesPerSecond.High)
	}
	for _, page := range pages(cells, maxRows) {
		t := &table{grid: b.Grid, cells: page, scale: fromZero(values...), axis: "sales per second with " + b.load, tick: digest.Figure, note: speed}
		t.group = func(c *results.Cell) string { return tiers[b.tier(c)] }
		t.row = func(s *sheet.Sheet, row sheet.Box, c *results.Cell) {
			e, y := c.Bench.SalesPerSecond, row.Centre().Y
			t.drawBar(s, row.Between(row.Left, t.scale.x(row, e.Median)), c)
			for _, pen := range []sheet.Pen{{Colour: white, Width: 3.5}, {Colour: ink, Width: 1.5}} {
				s.Line(pen, sheet.Point{X: t.scale.x(row, e.Low), Y: y}, sheet.Point{X: t.scale.x(row, e.High), Y: y})
			}
		}
		charts = append(charts, &Chart{
			Name: "safety-speed", Title: title, Note: b.source + b.interval, legend: t.barLegend(), body: t.draw, data: rowsOf(page),
			footnote: `The groups go by what each strategy declares. "lockbench run" puts that to the test.`,
		})
	}
	return numbered(charts)
}
