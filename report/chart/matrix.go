package chart

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

// MatrixName is the Name of the verdict matrix.
const MatrixName = "matrix"

// A chart has room for this many strategies, and a matrix for this many scenarios.
const (
	maxRows    = 24
	maxColumns = 9
)

type matrix struct {
	strategies []tag
	situations []string
	// cells go row by row. Some may be nil.
	cells []*results.Cell
}

func matrices(r *results.Results) []*Chart {
	g := digest.NewGrid(r)
	var legend []key
	for _, outcome := range g.Outcomes() {
		legend = append(legend, fillKey(outcome.Meaning(), outcomeSwatches[outcome].fill))
	}
	footnote := strings.Join(g.BreachKey(), " · ")
	var charts []*Chart
	title := g.Answer()
	for _, strategies := range pages(g.Strategies, maxRows) {
		for _, situations := range pages(g.Situations, maxColumns) {
			m := &matrix{situations: situations}
			for _, strategy := range strategies {
				m.strategies = append(m.strategies, flawTag(g, strategy))
				for _, situation := range situations {
					m.cells = append(m.cells, g.At(strategy, situation))
				}
			}
			charts = append(charts, &Chart{
				Name: MatrixName, Title: title, Note: digest.Evidence(r) + ".", legend: legend, footnote: footnote, body: m.draw, data: rowsOf(m.cells),
			})
		}
	}
	return numbered(charts)
}

func (m *matrix) draw(s *sheet.Sheet, b sheet.Box) {
	rows, columns := len(m.strategies), len(m.situations)
	nameFont, nameWidth := nameColumn(m.strategies, 18, (b.Height()-40)/float64(rows), b.Width()/4)
	// A few tiles keep a fair size, in the middle of the room.
	b = b.Inset(max(0, b.Width()-nameWidth-8-400*float64(columns))/2, max(0, b.Height()-40-170*float64(rows))/2)
	header := b.Between(b.Left+nameWidth+8, b.Right)
	b.Top = m.drawHeader(s, header)
	names := b.CutLeft(nameWidth + 8)
	gap := min(2, b.Height()/float64(rows)/20)
	text, font := m.chooseWording(b.Tile(0, columns, 0, rows).Inset(gap+1, gap))
	for row, strategy := range m.strategies {
		strategy.draw(s, names.Tile(0, 1, row, rows).Between(names.Left, names.Left+nameWidth), nameFont)
		for column := range columns {
			if c := m.cells[row*columns+column]; c != nil {
				tile, swatch := b.Tile(column, columns, row, rows).Inset(gap, gap), outcomeSwatches[digest.OutcomeOf(c)]
				s.Fill(tile, swatch.fill)
				font.Colour, font.Bold = swatch.text, c.Verdict() == checker.Broken
				s.Text(tile, font, sheet.Middle, text(c)...)
			}
		}
	}
}

// drawHeader writes the scenarios' names at the top of b, and returns where they end.
func (m *matrix) drawHeader(s *sheet.Sheet, b sheet.Box) float64 {
	width := b.Width()/float64(len(m.situations)) - 3
	var parts []string
	for _, name := range m.situations {
		parts = append(parts, strings.SplitAfter(name, "-")...)
	}
	font := sheet.Font{Size: 16, Bold: width > 80, Colour: ink}.Shrunk(width, 12, m.situations...).Shrunk(width, 8, parts...)
	wrapped, tallest := make([][]string, len(m.situations)), 1
	for i, name := range m.situations {
		wrapped[i] = font.Wrap(name, width, 3)
		tallest = max(tallest, len(wrapped[i]))
	}
	strip := b.CutTop(float64(tallest) * font.Size * sheet.Leading)
	for i, lines := range wrapped {
		tile := strip.Tile(i, len(wrapped), 0, 1)
		s.Text(tile.CutBottom(float64(len(lines))*font.Size*sheet.Leading), font, sheet.Middle, lines...)
	}
	return b.Top + 4
}

// wordings say less and less of a cell.
var wordings = []func(*results.Cell) []string{
	func(c *results.Cell) []string { return []string{digest.Summary(c), digest.Tally(c)} },
	func(c *results.Cell) []string { return []string{digest.Summary(c)} },
	func(c *results.Cell) []string { return []string{digest.Phrase(c)} },
}

// chooseWording returns the fullest wording that is easy to read in every tile.
func (m *matrix) chooseWording(tile sheet.Box) (wording func(*results.Cell) []string, font sheet.Font) {
	cells := slices.DeleteFunc(slices.Clone(m.cells), func(c *results.Cell) bool { return c == nil })
	for i := range wordings {
		wording = wordings[i]
		size := 18.0
		var lines []string
		for _, c := range cells {
			lines = append(lines, wording(c)...)
			size = min(size, tile.Height()/sheet.Leading/float64(len(wording(c))))
		}
		font = sheet.Font{Size: size, Bold: true}.Shrunk(tile.Width()*0.92, 1, lines...)
		// A second line is worth having only in large type.
		if font.Size >= min([]float64{13, 10, 0}[i], 0.9*tile.Height()/sheet.Leading) {
			break
		}
	}
	return wording, font
}
