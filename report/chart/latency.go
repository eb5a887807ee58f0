package chart

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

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
	told := func(c *results.Cell) string { return digest.Latency(c.Bench, p99(c)) }
	cells := slices.DeleteFunc(slices.Clone(b.busiest), func(c *results.Cell) bool { return p99(c) <= 0 })
	slices.SortStableFunc(cells, func(x, y *results.Cell) int { return cmp.Compare(p99(x), p99(y)) })
	if len(cells) == 0 {
		return nil
	}
	title := "With " + b.load + ", the p99 wait was " + b.ends(cells, told)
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
	along := logarithmic(values...)
	for _, page := range pages(cells, maxRows) {
		t := &table{grid: b.Grid, cells: page, scale: along, axis: "time to answer a buyer (log scale)", tick: duration}
		t.note = func(c *results.Cell) string { return "p99 " + told(c) }
		t.row = func(s *sheet.Sheet, row sheet.Box, c *results.Cell) { drawPercentiles(s, row, t.scale, c) }
		chart := &Chart{Name: "latency", Title: title, Note: b.source, legend: legend, body: t.draw, data: rowsOf(page)}
		if slices.ContainsFunc(page, func(c *results.Cell) bool { return digest.Outlasts(c.Bench, c.Bench.EndToEnd.Max.Median) }) {
			chart.footnote = "An arrow stands for buyers who waited for longer than the run was measured."
		}
		charts = append(charts, chart)
	}
	return numbered(charts)
}

func drawPercentiles(s *sheet.Sheet, row sheet.Box, along scale, c *results.Cell) {
	pen, radius := sheet.Pen{Colour: lookOf(c.Strategy).colour, Width: 1.8}, min(7, row.Height()*0.38)
	var line []sheet.Point
	for _, p := range percentiles {
		v := p.of(&c.Bench.EndToEnd)
		if digest.Outlasts(c.Bench, v) {
			end := sheet.Point{X: along.x(row, float64(c.Bench.Duration)), Y: row.Centre().Y}
			line = append(line, end)
			s.Line(pen, sheet.Point{X: end.X - radius, Y: end.Y - radius}, end, sheet.Point{X: end.X - radius, Y: end.Y + radius})
			break
		} else if v > 0 {
			line = append(line, sheet.Point{X: along.x(row, v), Y: row.Centre().Y})
			s.Marker(line[len(line)-1], p.shape, radius, pen.Colour)
		}
	}
	s.Line(pen, line...)
}

// ends tells the first and the last of the contenders.
func (b *bench) ends(cells []*results.Cell, figure func(*results.Cell) string) string {
	cells = b.Contenders(cells)
	text := figure(cells[0]) + " with " + b.Named(cells[0])
	if last := cells[len(cells)-1]; len(cells) > 1 {
		text += ", and " + figure(last) + " with " + b.Named(last)
	}
	return text
}
