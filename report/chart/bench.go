package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lockbench/lockbench/internal/words"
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
	described    map[string]results.Strategy
}

func benchCharts(r *results.Results) []*Chart {
	b := &bench{Bench: digest.NewBench(r), described: map[string]results.Strategy{}}
	if b.busiest = b.Busiest(); len(b.busiest) == 0 {
		return nil
	}
	for _, s := range r.Strategies {
		b.described[s.Name] = s
	}
	top := b.busiest[0]
	b.load, b.source = words.Count(top.Bench.Workers, "worker"), "Medians of "+provenance(top)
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
	return slices.Concat(b.throughput(), b.latency(), b.safety(), roundTrips(b.Grid, top.Situation()))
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
	for _, strategies := range pages(b.Strategies, maxRows) {
		g := &graph{heading: "Sales per second (log scale)", axis: "competing workers", steps: steps, tick: digest.Figure}
		chart := &Chart{Name: "throughput", Title: b.Answer(), Note: b.source + " " + intervalNote, body: sideBySide(g)}
		var cells []*results.Cell
		for _, strategy := range strategies {
			line := series{strategy, make([]reading, len(steps)), b.Wrong[strategy]}
			for i, level := range b.Levels {
				if c := b.At(strategy, level.Situation); c != nil && c.Bench != nil {
					e := c.Bench.SalesPerSecond
					line.readings[i], cells = reading{e.Median, e.Low, e.High, e.Median > 0}, append(cells, c)
				}
			}
			if g.series = append(g.series, line); line.dashed {
				chart.footnote = "A dashed line is a strategy that got the stock wrong, so its speed is of no use."
			}
		}
		g.scale, chart.data = logarithmic(extent(g.series)...), rowsOf(cells)
		charts = append(charts, chart)
	}
	return numbered(charts)
}

var percentiles = []struct {
	name  string
	shape sheet.Shape
	of    func(*results.Percentiles) float64
}{
	{"median", sheet.Circle, func(p *results.Percentiles) float64 { return p.P50.Median }},
	{"99th percentile", sheet.Square, func(p *results.Percentiles) float64 { return p.P99.Median }},
	{"99.9th percentile", sheet.Triangle, func(p *results.Percentiles) float64 { return p.P999.Median }},
	{"longest", sheet.Diamond, func(p *results.Percentiles) float64 { return p.Max.Median }},
}

func duration(nanoseconds float64) string {
	return words.Duration(time.Duration(min(nanoseconds, largest)))
}

func (b *bench) latency() []*Chart {
	p99 := func(c *results.Cell) float64 { return c.Bench.EndToEnd.P99.Median }
	cells := slices.DeleteFunc(slices.Clone(b.busiest), func(c *results.Cell) bool { return p99(c) <= 0 })
	slices.SortStableFunc(cells, func(x, y *results.Cell) int { return cmp.Compare(p99(x), p99(y)) })
	var (
		values []float64
		legend []key
		charts []*Chart
	)
	for _, p := range percentiles {
		legend = append(legend, key{p.name, func(s *sheet.Sheet, b sheet.Box) { s.Marker(b.Centre(), p.shape, 4.5, ink) }})
		for _, c := range cells {
			values = append(values, p.of(&c.Bench.EndToEnd))
		}
	}
	for _, page := range pages(cells, maxRows) {
		t := &table{cells: page, scale: logarithmic(values...), axis: "time to answer a buyer (log scale)", tick: duration}
		t.note = func(c *results.Cell) string { return b.flag(c) + "p99 " + duration(p99(c)) }
		t.row = func(s *sheet.Sheet, row sheet.Box, c *results.Cell) { drawPercentiles(s, row, t.scale, c) }
		title := "With " + b.load + ", 99 buyers in 100 had an answer within " + b.ends(cells, func(c *results.Cell) string { return duration(p99(c)) })
		charts = append(charts, &Chart{Name: "latency", Title: title, Note: b.source, legend: legend, body: t.draw, data: rowsOf(page)})
	}
	return numbered(charts)
}

func drawPercentiles(s *sheet.Sheet, row sheet.Box, along scale, c *results.Cell) {
	colour := lookOf(c.Strategy).colour
	var line []sheet.Point
	for _, p := range percentiles {
		if v := p.of(&c.Bench.EndToEnd); v > 0 {
			line = append(line, sheet.Point{X: along.x(row, v), Y: row.Centre().Y})
			s.Marker(line[len(line)-1], p.shape, min(7, row.Height()*0.38), colour)
		}
	}
	s.Line(sheet.Pen{Colour: colour, Width: 1.5}, line...)
}

func (b *bench) flag(c *results.Cell) string {
	if b.Wrong[c.Strategy] {
		return "stock wrong · "
	}
	return ""
}

// ends tells the first and the last of the cells that kept the stock, or of all if none did.
func (b *bench) ends(cells []*results.Cell, figure func(*results.Cell) string) string {
	if right := slices.DeleteFunc(slices.Clone(cells), func(c *results.Cell) bool { return !b.Right(c) }); len(right) > 0 {
		cells = right
	}
	text := figure(cells[0]) + " from " + digest.Name(cells[0].Strategy)
	if last := cells[len(cells)-1]; len(cells) > 1 {
		text += ", and " + figure(last) + " from " + digest.Name(last.Strategy)
	}
	return text
}

// tiers go from the safest. Only the last is what the benchmark found.
var tiers = []string{
	"Meant to survive any pause", "Meant to survive slow work", "Safe while work fits the TTL",
	"Makes no claim", "Has a known flaw", "Got the stock wrong here",
}

func (b *bench) tier(c *results.Cell) int {
	described := b.described[c.Strategy]
	tier, claimed := map[string]int{"fenced": 0, "lock-free": 0, "renewing": 1, "fixed": 2}[described.Kind]
	switch {
	case b.Wrong[c.Strategy]:
		return 5
	case described.Flaw != "":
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
	if !b.Right(cells[0]) {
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
		t := &table{cells: page, scale: fromZero(values...), axis: "sales per second with " + b.load, tick: digest.Figure, note: speed}
		t.group = func(c *results.Cell) string { return tiers[b.tier(c)] }
		t.row = func(s *sheet.Sheet, row sheet.Box, c *results.Cell) {
			e, y := c.Bench.SalesPerSecond, row.Centre().Y
			drawBar(s, row.Between(row.Left, t.scale.x(row, e.Median)), c.Strategy, b.Wrong[c.Strategy])
			s.Line(sheet.Pen{Colour: muted, Width: 1.5}, sheet.Point{X: t.scale.x(row, e.Low), Y: y}, sheet.Point{X: t.scale.x(row, e.High), Y: y})
		}
		charts = append(charts, &Chart{
			Name: "safety-speed", Title: title, Note: b.source + " Lines are 95% confidence intervals.", body: t.draw, data: rowsOf(page),
			footnote: `A benchmark has no faults, so the groups go by what each strategy declares. "lockbench run" puts that to the test.`,
		})
	}
	return numbered(charts)
}
