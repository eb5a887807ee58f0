package chart

import (
	"image/color"
	"math"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

const mapsPerChart = 6

var (
	edgePen     = sheet.Pen{Colour: ink, Width: 2.5}
	recommended = swatch{rgb(0x0b4a78), white}
)

// heat goes from amber, for a single broken run, to the colour of a wrong stock.
func heat(c *results.Cell) swatch {
	switch {
	case !digest.Judged(c):
		return outcomeSwatches[digest.NotApplicable]
	case digest.Kept(c):
		return outcomeSwatches[digest.Held]
	}
	return heatOf(c.StockBrokenRate().Share)
}

func heatOf(share float64) swatch {
	from := rgb(0xf2b84b)
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + share*(float64(b)-float64(a)))) }
	fill := color.RGBA{mix(from.R, alarm.R), mix(from.G, alarm.G), mix(from.B, alarm.B), 0xff}
	if share > 0.7 {
		return swatch{fill, white}
	}
	return swatch{fill, ink}
}

func (s *sweep) heatMaps(scenario string) []*Chart {
	var charts []*Chart
	title := s.AnswerUnder(scenario)
	for _, strategies := range pages(s.Strategies, mapsPerChart) {
		var cells []*results.Cell
		for _, strategy := range strategies {
			for _, y := range s.Y.Values {
				cells = append(cells, s.Line(strategy, scenario, y)...)
			}
		}
		for _, strategy := range strategies {
			for _, x := range s.X.Values {
				cells = append(cells, s.Price(strategy, x))
			}
		}
		charts = append(charts, &Chart{
			Name: s.name("heat-map", scenario), Title: title, Note: s.caveat, data: rowsOf(cells),
			footnote: "Each tile is the share of runs with the stock wrong, of " + s.source + ". A dash is no verdict.",
			legend:   s.heatLegend(),
			body: func(to *sheet.Sheet, b sheet.Box) {
				rows := (len(strategies) + 2) / 3
				columns := (len(strategies) + rows - 1) / rows
				b.Right += 20
				for i, strategy := range strategies {
					part := b.Tile(i%columns, columns, i/columns, rows)
					part.CutRight(20)
					s.drawMap(to, part, strategy, scenario)
				}
			},
		})
	}
	return numbered(charts)
}

func (s *sweep) heatLegend() []key {
	keys := []key{
		fillKey("0%", calm), fillKey("a few", heatOf(0).fill), fillKey("50%", heatOf(0.5).fill), fillKey("100%", alarm),
		{"where overselling starts", func(s *sheet.Sheet, b sheet.Box) {
			s.Line(edgePen, sheet.Point{X: b.Left, Y: b.Centre().Y}, sheet.Point{X: b.Right, Y: b.Centre().Y})
		}},
	}
	if s.AdvisesOnTTL() {
		keys = append(keys, fillKey("recommended TTL", recommended.fill))
	}
	if s.Crash != "" {
		keys = append(keys, fillKey("stall after a crash ("+s.seconds+")", keyFill))
	}
	return keys
}

// drawPrices writes under each column how long a crash stalls sales.
func (s *sweep) drawPrices(to *sheet.Sheet, b sheet.Box, font sheet.Font, strategy string) {
	prices := make([]string, len(s.X.Values))
	for i, x := range s.X.Values {
		prices[i] = digest.Stall(s.Price(strategy, x))
		if c := s.Price(strategy, x); c != nil && prices[i] == words.Duration(c.LongestStall) {
			prices[i] = digest.Figure(c.LongestStall.Seconds())
		}
	}
	font = font.Shrunk(b.Width()/float64(len(prices))-3, 1, prices...)
	for i, price := range prices {
		tile := b.Tile(i, len(prices), 0, 1)
		if to.Fill(tile.Inset(0.5, 0.5), keyFill); font.Size >= 7 {
			font.Colour = ink
			to.Text(tile, font, sheet.Middle, price)
		}
	}
}

func (s *sweep) drawMap(to *sheet.Sheet, b sheet.Box, strategy, scenario string) {
	columns, rows := len(s.X.Values), len(s.Y.Values)
	head := b.CutTop(22)
	var prices sheet.Box
	if s.Crash != "" {
		b.CutBottom(4)
		prices = b.CutBottom(20)
	}
	below := b.CutBottom(axisHeight - 2)
	font := axisFont.Shrunk(b.Width()/5, 11, append([]string{s.Y.Field}, s.Y.Values...)...)
	side := b.CutLeft(min(b.Width()/5, max(font.Width(s.Y.Values...), font.Width(s.Y.Field))))
	b.CutLeft(5)
	to.Text(head.Between(side.Left, side.Right), font, sheet.Right, s.Y.Field)
	flawTag(s.Grid, strategy).drawHeading(to, head.Between(b.Left+4, b.Right))
	if s.Crash != "" {
		to.Text(prices.Between(side.Left, side.Right), font, sheet.Right, "stall")
		s.drawPrices(to, prices.Between(b.Left, b.Right), font, strategy)
	}
	var ticks []tick
	for i, x := range s.X.Values {
		ticks = append(ticks, tick{(float64(i) + 0.5) / float64(columns), x})
	}
	below = below.Between(b.Left, b.Right)
	drawTickLabels(to, below.CutTop(19), font, ticks)
	to.Text(below.CutTop(13), font, sheet.Middle, s.X.Field)
	every := int(math.Ceil(font.Size * sheet.Leading * float64(rows) / max(b.Height(), 1)))
	for row := 0; row < rows; row += every {
		// The lowest and highest labels stay inside the map's height.
		y := min(max(b.Tile(0, 1, rows-1-row, rows).Centre().Y, b.Top+2), b.Bottom)
		to.Text(sheet.Box{Left: side.Left, Top: y, Right: side.Right, Bottom: y}, font, sheet.Right, s.Y.Values[row])
	}
	s.drawTiles(to, b, strategy, scenario)
}

func (s *sweep) drawTiles(to *sheet.Sheet, b sheet.Box, strategy, scenario string) {
	columns, rows := len(s.X.Values), len(s.Y.Values)
	size := b.Tile(0, columns, 0, rows)
	font := sheet.Font{Size: min(18, size.Height()*0.75)}.Shrunk(size.Width()-5, 1, "100%", ">99%")
	var edges [][]sheet.Point
	for row, y := range s.Y.Values {
		advice := s.Advise(strategy, y)
		for column, x := range s.X.Values {
			c, tile := s.Point(strategy, scenario, x, y), b.Tile(column, columns, rows-1-row, rows)
			swatch, text := heat(c), "–"
			if digest.Judged(c) {
				text = digest.Percent(c.StockBrokenRate().Share)
			}
			if advice.TTL == x && scenario == results.WorstPause {
				swatch = recommended
			}
			to.Fill(tile.Inset(0.5, 0.5), swatch.fill)
			if font.Colour = swatch.text; font.Size >= 7 {
				to.Text(tile, font, sheet.Middle, text)
			}
			corner := sheet.Point{X: tile.Left, Y: tile.Bottom}
			if column > 0 && isEdge(c, s.Point(strategy, scenario, s.X.Values[column-1], y)) {
				edges = append(edges, []sheet.Point{corner, {X: tile.Left, Y: tile.Top}})
			}
			if row > 0 && isEdge(c, s.Point(strategy, scenario, x, s.Y.Values[row-1])) {
				edges = append(edges, []sheet.Point{corner, {X: tile.Right, Y: tile.Bottom}})
			}
		}
	}
	to.Lines(edgePen, edges)
}

// isEdge reports whether the safe region is known to end between two points.
func isEdge(a, b *results.Cell) bool {
	return digest.Judged(a) && digest.Judged(b) && digest.Kept(a) != digest.Kept(b)
}
