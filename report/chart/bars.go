package chart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

// table is a chart with a row for each cell's strategy, along one axis.
type table struct {
	grid  *digest.Grid
	cells []*results.Cell
	scale scale
	// axis is the title of the axis, and tick labels its values.
	axis string
	tick func(float64) string
	// row draws a cell in its part of the plot, and note is written at the right.
	row  func(s *sheet.Sheet, b sheet.Box, c *results.Cell)
	note func(c *results.Cell) string
	// group, if set, names the band that a cell's row is in.
	group func(c *results.Cell) string
}

func (t *table) draw(s *sheet.Sheet, b sheet.Box) {
	b.CutBottom(axisHeight)
	height := b.Height() / float64(len(t.cells))
	var (
		names []tag
		notes []string
	)
	for _, c := range t.cells {
		names, notes = append(names, tag{c.Strategy, t.grid.Warning(c)}), append(notes, t.note(c))
	}
	if t.group != nil {
		t.drawGroups(s, &b)
	}
	font, width := nameColumn(names, 17, height, b.Width()/3)
	nameStrip := b.CutLeft(width)
	b.CutLeft(10)
	noteFont := sheet.Font{Size: min(17, height*0.8), Colour: ink}.Shrunk(b.Width()/3, 11, notes...)
	noteStrip := b.CutRight(min(noteFont.Width(notes...), b.Width()/3))
	b.CutRight(14)
	drawXAxis(s, b, t.scale.ticks(8, t.tick), t.axis)
	for i, c := range t.cells {
		names[i].draw(s, nameStrip.Tile(0, 1, i, len(names)), font)
		t.row(s, b.Tile(0, 1, i, len(names)).Inset(0, max(height*0.16, height/2-45)), c)
		s.Text(noteStrip.Tile(0, 1, i, len(names)), noteFont, sheet.Right, notes[i])
	}
}

// drawGroups cuts a column for the bands' names from the left of b.
func (t *table) drawGroups(s *sheet.Sheet, b *sheet.Box) {
	whole := *b
	column := b.CutLeft(b.Width() * 0.25)
	for start := 0; start < len(t.cells); {
		name, end := t.group(t.cells[start]), start+1
		for end < len(t.cells) && t.group(t.cells[end]) == name {
			end++
		}
		band := column.CutTop(whole.Height() * float64(end-start) / float64(len(t.cells)))
		font := sheet.Font{Size: min(15, band.Height()*0.8), Bold: true, Colour: ink}
		lines := max(1, int(band.Height()/font.Size/sheet.Leading))
		font = font.Shrunk((band.Width()-10)*(1+0.7*float64(lines-1)), 10, name)
		s.Text(band.Between(band.Left, band.Right-10), font, sheet.Left, font.Wrap(name, band.Width()-10, lines)...)
		if start > 0 {
			s.Line(axisPen, sheet.Point{X: whole.Left, Y: band.Top}, sheet.Point{X: whole.Right, Y: band.Top})
		}
		start = end
	}
}

// drawBar is hollow and hatched for a cell that has a warning.
func (t *table) drawBar(s *sheet.Sheet, b sheet.Box, c *results.Cell) {
	pen := sheet.Pen{Colour: lookOf(c.Strategy).colour, Width: 1}
	if t.grid.Warning(c) != "" {
		s.Bars([]sheet.Box{b}, white, pen)
		s.Hatch(b, pen)
	} else {
		s.Bars([]sheet.Box{b}, pen.Colour, pen)
	}
}

// barLegend explains hatched bars, if there are any.
func (t *table) barLegend() []key {
	if !slices.ContainsFunc(t.cells, func(c *results.Cell) bool { return t.grid.Warning(c) != "" }) {
		return nil
	}
	return []key{{"not to be chosen, for the reason beside its name", func(s *sheet.Sheet, b sheet.Box) {
		s.Bars([]sheet.Box{b}, white, axisPen)
		s.Hatch(b, axisPen)
	}}}
}

// roundTrips compares what a sale costs in the plainest situation. It returns
// nothing if no round trips were counted.
func roundTrips(g *digest.Grid, situation string) []*Chart {
	var cells []*results.Cell
	for _, strategy := range g.Strategies {
		if c := g.At(strategy, situation); digest.HasTrips(c) {
			cells = append(cells, c)
		}
	}
	if cells == nil {
		return nil
	}
	slices.SortStableFunc(cells, func(a, b *results.Cell) int { return cmp.Compare(a.RoundTripsPerSale(), b.RoundTripsPerSale()) })
	shown := g.Contenders(cells)
	title := fmt.Sprintf("A sale took %s round trips to Redis with %s", digest.Trips(shown[0]), g.Named(shown[0]))
	if last := shown[len(shown)-1]; len(shown) > 1 {
		title += fmt.Sprintf(", and %s with %s", digest.Trips(last), g.Named(last))
	}
	var charts []*Chart
	for _, page := range pages(cells, maxRows) {
		t := &table{
			grid: g, cells: page, scale: fromZero(cells[len(cells)-1].RoundTripsPerSale()), axis: "round trips per sale", tick: digest.Figure, note: digest.Trips,
		}
		t.row = func(s *sheet.Sheet, b sheet.Box, c *results.Cell) {
			t.drawBar(s, b.Between(b.Left, t.scale.x(b, c.RoundTripsPerSale())), c)
		}
		chart := &Chart{Name: "round-trips", Title: title, legend: t.barLegend(), body: t.draw, data: rowsOf(page)}
		chart.Note = fmt.Sprintf("Under %s, over %s. Every command counts: failed attempts, renewals and sold-out answers too.", situation, provenance(cells[0]))
		charts = append(charts, chart)
	}
	return numbered(charts)
}
