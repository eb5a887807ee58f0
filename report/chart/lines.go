package chart

import (
	"cmp"
	"slices"

	"github.com/lockbench/lockbench/report/internal/sheet"
)

// reading is a value with its interval. It is missing unless ok.
type reading struct {
	value, low, high float64
	ok               bool
}

// series is a strategy's readings, one for each step of a graph. One with a warning is dashed.
type series struct {
	tag
	readings []reading
}

// graph is lines over evenly spaced steps, each named at its right end.
type graph struct {
	// heading says what is measured, and in what unit.
	heading, axis string
	steps         []string
	series        []series
	scale         scale
	tick          func(float64) string
}

// extent lists the ends of every reading.
func extent(all []series) []float64 {
	var values []float64
	for _, s := range all {
		for _, r := range s.readings {
			if r.ok {
				values = append(values, r.value, r.low, r.high)
			}
		}
	}
	return values
}

func (g *graph) draw(s *sheet.Sheet, b sheet.Box) {
	heading := sheet.Font{Size: 16, Bold: true, Colour: ink}.Shrunk(b.Width(), 12, g.heading)
	s.Text(b.CutTop(20), heading, sheet.Left, g.heading)
	b.CutTop(12)
	var names []tag
	for _, line := range g.series {
		names = append(names, line.tag)
	}
	column := b
	b.CutBottom(axisHeight)
	font, width := nameColumn(names, 15, (column.Height()-20)/float64(len(names)), b.Width()*0.4)
	b.CutRight(width + 22)
	drawYAxis(s, &b, g.scale.ticks(6, g.tick))
	ticks := make([]tick, len(g.steps))
	for i, step := range g.steps {
		ticks[i] = tick{(float64(i) + 0.5) / float64(len(ticks)), step}
	}
	drawXAxis(s, b, ticks, g.axis)
	// Lines are set slightly apart, so that equal readings do not hide each other.
	apart := min(7, min(40, b.Width()/float64(len(ticks))/2)/float64(len(names)))
	var ends []end
	for i, line := range g.series {
		shifted := b.Between(b.Left+apart*(float64(i)-float64(len(names)-1)/2), 0)
		shifted.Right = shifted.Left + b.Width()
		if last, ok := g.drawSeries(s, shifted, line); ok {
			ends = append(ends, end{line.tag, last})
		}
	}
	drawEnds(s, column.Between(column.Right-width, column.Right), font, ends)
}

// drawSeries returns the last point that it drew.
func (g *graph) drawSeries(s *sheet.Sheet, b sheet.Box, line series) (last sheet.Point, drew bool) {
	l := lookOf(line.strategy)
	pen, radius := sheet.Pen{Colour: l.colour, Width: 2.2}, 4.5
	if len(g.series) > 8 {
		pen.Width, radius = 1.4, 3.2
	}
	if line.warning != "" {
		pen.Dash = 5
	}
	var (
		runs, intervals = [][]sheet.Point{nil}, [][]sheet.Point{}
		points          []sheet.Point
	)
	for i, r := range line.readings {
		if !r.ok {
			runs = append(runs, nil)
			continue
		}
		last = sheet.Point{X: b.Tile(i, len(g.steps), 0, 1).Centre().X, Y: g.scale.y(b, r.value)}
		runs[len(runs)-1], points = append(runs[len(runs)-1], last), append(points, last)
		intervals = append(intervals, []sheet.Point{{X: last.X, Y: g.scale.y(b, r.low)}, {X: last.X, Y: g.scale.y(b, r.high)}})
	}
	s.Lines(sheet.Pen{Colour: l.colour, Width: pen.Width / 2}, intervals)
	s.Lines(pen, runs)
	for _, p := range points {
		s.Marker(p, l.shape, radius, l.colour)
	}
	return last, points != nil
}

// end is where a strategy's line stops.
type end struct {
	tag
	sheet.Point
}

// drawEnds writes each name as near to the height of its line's end as the others allow.
func drawEnds(s *sheet.Sheet, column sheet.Box, font sheet.Font, ends []end) {
	slices.SortStableFunc(ends, func(a, b end) int { return cmp.Compare(a.Y, b.Y) })
	lines := 1
	for _, e := range ends {
		lines = max(lines, len(font.Wrap(e.strategy, column.Width()-e.extra(font), int((column.Height()-20)/float64(len(ends))/font.Size/sheet.Leading))))
	}
	pitch := min(float64(lines)*font.Size*sheet.Leading+5*float64(lines-1)+0.01, (column.Height()-5)/float64(len(ends)))
	heights := make([]float64, len(ends))
	for i, e := range ends {
		if heights[i] = max(e.Y, column.Top+pitch/2-10); i > 0 {
			heights[i] = max(e.Y, heights[i-1]+pitch)
		}
	}
	floor := column.Bottom - 12 - pitch/2
	for i, e := range slices.Backward(ends) {
		y := min(heights[i], floor)
		floor = y - pitch
		s.Line(sheet.Pen{Colour: lookOf(e.strategy).colour, Width: 0.6, Dash: 1.5}, sheet.Point{X: e.X + 6, Y: e.Y}, sheet.Point{X: column.Left - 20, Y: e.Y}, sheet.Point{X: column.Left, Y: y})
		e.draw(s, sheet.Box{Left: column.Left, Top: y - pitch/2, Right: column.Right, Bottom: y + pitch/2}, font)
	}
}

// sideBySide draws graphs in equal parts of a box.
func sideBySide(graphs ...*graph) func(*sheet.Sheet, sheet.Box) {
	return func(s *sheet.Sheet, b sheet.Box) {
		const gap = 28
		b.Right += gap
		for i, g := range graphs {
			part := b.Tile(i, len(graphs), 0, 1)
			part.CutRight(gap)
			g.draw(s, part)
		}
	}
}
