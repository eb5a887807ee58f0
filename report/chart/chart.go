// Package chart draws results as charts for slides and papers.
package chart

import (
	"io"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/safecsv"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

// Chart is a picture that can be drawn at any size. It is safe for concurrent use.
type Chart struct {
	// Name is safe as the name of a file, and has no extension.
	Name string
	// Title states the finding, and Note what it rests on.
	Title, Note string

	legend []key
	// footnote goes under the legend.
	footnote string
	body     func(*sheet.Sheet, sheet.Box)
	data     func() [][]string
}

// Format is a kind of picture file, and its extension.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// Formats lists the formats.
var Formats = []Format{SVG, PNG, PDF}

// Write draws the chart. The same chart always gives the same SVG.
func (c *Chart) Write(w io.Writer, format Format, size Size) error {
	switch format {
	case SVG:
		return sheet.SVG(w, size, c.Title, c.draw)
	case PNG:
		return sheet.PNG(w, size, c.Title, c.draw)
	case PDF:
		return sheet.PDF(w, size, c.Title, c.draw)
	}
	return words.Unknown("chart format", string(format), Formats)
}

// WriteCSV writes the data behind the chart.
func (c *Chart) WriteCSV(w io.Writer) error { return safecsv.Write(w, c.data()) }

// Overview returns the charts that sum up results, as suits their command.
func Overview(r *results.Results) []*Chart {
	if len(digest.Cells(r)) == 0 {
		return nil
	}
	switch r.Command {
	case "check", "search":
		return nil
	case "replay":
		return stacks(r)
	case "sweep":
		return sweepCharts(r)
	case "bench":
		return benchCharts(r)
	}
	g := digest.NewGrid(r)
	return append(matrices(r), roundTrips(g, g.Plain())...)
}

// provenance says how a cell's figures were made: "20 runs in simulated time".
func provenance(c *results.Cell) string { return words.Count(c.Runs, "run") + digest.Clock(c) }

func (c *Chart) draw(s *sheet.Sheet) {
	s.Fill(s.Box, white)
	b := s.Inset(24, 16)
	s.Paragraph(&b, sheet.Font{Size: 24, Bold: true, Colour: ink}.Shrunk(b.Width(), 19, c.Title), 2, c.Title)
	b.CutTop(3)
	s.Paragraph(&b, sheet.Font{Size: 16, Colour: muted}.Shrunk(b.Width(), 13.5, c.Note), 3, c.Note)
	b.CutTop(10)
	if c.footnote != "" {
		font := sheet.Font{Size: 13, Colour: muted}.Shrunk(b.Width(), 11, c.footnote)
		lines := font.Wrap(c.footnote, b.Width(), 2)
		s.Text(b.CutBottom(float64(len(lines))*font.Size*sheet.Leading+2), font, sheet.Left, lines...)
	}
	drawLegend(s, &b, c.legend)
	b.CutBottom(6)
	c.body(s, b)
}

// key is an entry of a legend.
type key struct {
	label  string
	sample func(*sheet.Sheet, sheet.Box)
}

// drawLegend sets the keys in lines at the bottom of b, and cuts off their room.
func drawLegend(s *sheet.Sheet, b *sheet.Box, keys []key) {
	const sampleWidth, gap, height = 20, 11, 20
	font := sheet.Font{Size: 13, Colour: ink}
	var lines [][]key
	room := 0.0
	for _, k := range keys {
		width := sampleWidth + 5 + font.Width(k.label)
		if width > room {
			lines, room = append(lines, nil), b.Width()
		}
		lines[len(lines)-1], room = append(lines[len(lines)-1], k), room-width-gap
	}
	for _, line := range slices.Backward(lines) {
		strip := b.CutBottom(height)
		for _, k := range line {
			k.sample(s, strip.CutLeft(sampleWidth).Inset(0, 3))
			strip.CutLeft(5)
			s.Text(strip.CutLeft(min(font.Width(k.label), strip.Width())), font, sheet.Left, k.label)
			strip.CutLeft(gap)
		}
	}
}

// pages splits items into the fewest parts of at most a size, as evenly as it can.
func pages[T any](items []T, most int) [][]T {
	count := max(1, (len(items)+most-1)/most)
	return slices.Collect(slices.Chunk(items, max(1, (len(items)+count-1)/count)))
}

// numbered tells apart the pages of one chart. The first keeps its name.
func numbered(charts []*Chart) []*Chart {
	for i, c := range charts {
		if len(charts) > 1 {
			c.Note += " Part " + strconv.Itoa(i+1) + " of " + strconv.Itoa(len(charts)) + "."
		}
		if i > 0 {
			c.Name += "." + strconv.Itoa(i+1)
		}
	}
	return charts
}

// rowsOf is the data of a chart that shows these cells. Some may be nil.
func rowsOf(cells []*results.Cell) func() [][]string {
	return func() [][]string {
		return digest.Rows(slices.DeleteFunc(slices.Clone(cells), func(c *results.Cell) bool { return c == nil }))
	}
}
