package chart

import (
	"cmp"
	"image/color"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

var (
	crowdedFill = rgb(0xfbcdb0)
	crowdedPen  = sheet.Pen{Colour: alarm, Width: 1}
	unshownFill = rgb(0xeceef0)
	frozenEdge  = rgb(0x5b86a8)
	keyFill     = rgb(0xfdeeb0)
	keyPen      = sheet.Pen{Colour: rgb(0xb8962e), Width: 1}
	breachPen   = sheet.Pen{Colour: alarm, Width: 1.6, Dash: 4}
)

// spanStyle is how a state is drawn. One with no edge is a dashed line.
type spanStyle struct {
	state      results.State
	label      string
	fill, edge color.RGBA
	hatched    bool
}

// spanStyles go from the bottom layer to the top.
var spanStyles = []spanStyle{
	{state: results.Waiting, label: "waiting"},
	{state: results.Working, label: "working, with no lock", fill: rgb(0xc9ecdf), edge: rgb(0x00694c)},
	{state: results.Holding, label: "holding the lock", fill: rgb(0xa8d3f2), edge: rgb(0x0b4a78)},
	{state: results.Frozen, label: "frozen", fill: rgb(0xe9f3fb), edge: frozenEdge, hatched: true},
	{state: results.Dead, label: "dead", fill: rgb(0xc4c8cd), edge: ink},
}

func (style spanStyle) draw(s *sheet.Sheet, boxes []sheet.Box) {
	if style.edge == (color.RGBA{}) {
		var lines [][]sheet.Point
		for _, b := range boxes {
			lines = append(lines, []sheet.Point{{X: b.Left, Y: b.Centre().Y}, {X: b.Right, Y: b.Centre().Y}})
		}
		s.Lines(sheet.Pen{Colour: muted, Width: 1.6, Dash: 2}, lines)
		return
	}
	s.Bars(boxes, style.fill, sheet.Pen{Colour: style.edge, Width: 1})
	for _, b := range boxes {
		if style.hatched {
			s.Hatch(b, sheet.Pen{Colour: style.edge, Width: 0.7})
		}
	}
}

func drawRenewal(s *sheet.Sheet, at sheet.Point, size float64) {
	s.Marker(at, sheet.Diamond, size*0.24, rgb(0x6b5400))
}

func drawFault(s *sheet.Sheet, at sheet.Point, size float64) {
	s.Marker(at, sheet.Wedge, size*0.24, ink)
}

func drawLoss(s *sheet.Sheet, b sheet.Box) {
	s.Fill(b.Between(b.Centre().X-1.5, b.Centre().X+1.5), alarm)
}

func drawSale(s *sheet.Sheet, at sheet.Point, size float64, again bool) {
	if again {
		s.Marker(at, sheet.Square, size*0.28, alarm)
	} else {
		s.Marker(at, sheet.Diamond, size*0.18, ink)
	}
}

// painter draws a panel in its area. The rows' names go between nameLeft and the area.
type painter struct {
	s *sheet.Sheet
	*panel
	clock    scale
	font     sheet.Font
	area     sheet.Box
	nameLeft float64
}

func (p *painter) x(t time.Duration) float64 { return p.clock.x(p.area, t.Seconds()) }

func (p *painter) draw(row float64) {
	for _, stretch := range p.unshown(p.clock) {
		p.s.Fill(p.area.Between(p.clock.x(p.area, stretch[0]), p.clock.x(p.area, stretch[1])).Inset(0, 1), unshownFill)
	}
	rest := p.area
	flags := rest.CutTop(row * flagRows)
	lanes := rest.CutTop(row * float64(len(p.Lanes)))
	strips := []*strip{p.drawFlags(flags)}
	for i, lane := range p.Lanes {
		strips = append(strips, p.drawLane(p.named(lanes.Tile(0, 1, i, len(p.Lanes)), p.name(lane.Worker)), lane))
	}
	if len(p.Owners) > 0 {
		strips = append(strips, p.drawOwners(p.named(rest.CutTop(row), p.keyName())))
	}
	if len(p.Stock) > 0 {
		p.drawStock(p.named(rest.CutTop(row*stockRows), "stock"))
	}
	for _, m := range p.Marks {
		if m.Broke != "" {
			p.s.Line(breachPen, sheet.Point{X: p.x(m.At), Y: flags.Centre().Y}, sheet.Point{X: p.x(m.At), Y: lanes.Bottom})
		}
	}
	for _, strip := range strips {
		strip.write(p.s)
	}
}

// named writes a row's name, and returns the part of the row that bars fill.
func (p *painter) named(row sheet.Box, name string) sheet.Box {
	p.s.Text(row.Between(p.nameLeft, row.Left-8), p.font, sheet.Right, name)
	return row.Inset(0, min(row.Height()*0.2, max(1, (row.Height()-p.font.Size*1.2)/4)))
}

func (p *painter) drawFlags(b sheet.Box) *strip {
	flags := &strip{Box: b, font: sheet.Font{Size: p.font.Size, Bold: true, Colour: alarm}}
	flags.Right += p.font.Size * 2
	for _, m := range p.Marks {
		if m.Broke != "" {
			flags.walls = append(flags.walls, p.x(m.At))
			flags.add(label{x: p.x(m.At), text: digest.Breach(m.Broke), before: true, slide: 10})
		}
	}
	return flags
}

func (p *painter) drawLane(b sheet.Box, lane results.Lane) *strip {
	row := &strip{Box: b, font: p.font}
	for _, style := range spanStyles {
		var boxes []sheet.Box
		for _, span := range lane.Spans {
			if span.State == style.state {
				boxes = append(boxes, b.Between(p.x(span.From), p.x(span.To)))
			}
		}
		style.draw(p.s, boxes)
		if style.state != results.Waiting {
			row.cover(boxes, style.fill)
		}
	}
	p.drawOverlaps(row, lane)
	var labels []label
	for _, step := range lane.Steps {
		labels = append(labels, label{x: p.x(step.At), text: step.Text, before: step.Last, fixed: !step.Last, slide: 24})
	}
	labels = append(labels, p.drawFaults(b, func(who string) bool { return who == lane.Worker || strings.HasPrefix(lane.Worker, who+".") })...)
	slices.SortStableFunc(labels, func(a, b label) int { return cmp.Compare(a.x, b.x) })
	for _, l := range labels {
		row.add(l)
	}
	return row
}

// drawOverlaps colours the parts of a lane in which its worker and another both hold the lock.
func (p *painter) drawOverlaps(row *strip, lane results.Lane) {
	var boxes []sheet.Box
	for _, span := range p.overlaps(lane, results.Holding) {
		box := row.Between(p.x(span.From), p.x(span.To))
		boxes, row.grounds = append(boxes, box), append(row.grounds, ground{box, crowdedFill})
	}
	p.s.Bars(boxes, crowdedFill, crowdedPen)
	for _, span := range p.overlaps(lane, results.Frozen) {
		p.s.Hatch(row.Between(p.x(span.From), p.x(span.To)), sheet.Pen{Colour: frozenEdge, Width: 0.7})
	}
}

// drawFaults marks the faults that struck a row, and returns their labels.
func (p *painter) drawFaults(b sheet.Box, struck func(who string) bool) []label {
	var labels []label
	for _, m := range p.Marks {
		if m.Broke == "" && struck(m.Who) {
			drawFault(p.s, sheet.Point{X: p.x(m.At), Y: b.Top}, min(20, b.Height()))
			labels = append(labels, label{x: p.x(m.At), text: words.Clip(cmp.Or(m.Note, m.Fault), 60), slide: 24})
		}
	}
	return labels
}

func (p *painter) drawOwners(b sheet.Box) *strip {
	row := &strip{Box: b, font: p.font}
	var boxes []sheet.Box
	for _, o := range p.Owners {
		boxes = append(boxes, b.Between(p.x(o.From), p.x(o.To)))
	}
	p.s.Bars(boxes, keyFill, keyPen)
	row.cover(boxes, keyFill)
	for i, o := range p.Owners {
		if text := ending(o); text != "" {
			drawLoss(p.s, b.Between(boxes[i].Right, boxes[i].Right))
			row.add(label{x: boxes[i].Right, text: p.lettered(text), before: true, slide: 4, alarming: true})
		}
		for _, at := range first(o.Renewals, maxItems) {
			drawRenewal(p.s, sheet.Point{X: p.x(at), Y: b.Bottom}, min(20, b.Height()))
		}
	}
	for i, o := range p.Owners {
		row.add(label{x: boxes[i].Left, text: p.name(o.Worker), within: &boxes[i]})
	}
	for _, l := range p.drawFaults(b, func(who string) bool { return who == p.Node }) {
		row.add(l)
	}
	return row
}

func (p *painter) drawStock(b sheet.Box) {
	levels := scale{low: float64(p.Stock[0].Left), high: float64(p.Stock[0].Left)}
	for _, level := range p.Stock {
		levels.low, levels.high = min(levels.low, float64(level.Left)), max(levels.high, float64(level.Left))
	}
	if levels.low == levels.high {
		levels.low -= max(1, levels.low, -levels.low)
	}
	b.CutTop(p.font.Size * 0.9)
	points := make([]sheet.Point, len(p.Stock), len(p.Stock)+1)
	for i, level := range p.Stock {
		points[i] = sheet.Point{X: p.x(level.At), Y: levels.y(b, float64(level.Left))}
	}
	end := sheet.Point{X: p.x(p.To), Y: points[len(points)-1].Y}
	points = append(points, end)
	var line []sheet.Point
	// The bottom of a fall that a stale write undid is worth a label, even where its step has no room.
	lowest := slices.IndexFunc(p.Stock, func(level results.Level) bool { return float64(level.Left) == levels.low })
	for i, level := range p.Stock {
		from, to := points[i], points[i+1]
		line = append(line, from, sheet.Point{X: to.X, Y: from.Y})
		above := sheet.Box{Left: from.X + 6, Right: to.X - 4, Top: from.Y - p.font.Size*1.15, Bottom: from.Y}
		below := sheet.Box{Left: from.X - 50, Right: from.X, Top: from.Y + 3, Bottom: from.Y + 3 + p.font.Size*1.15}
		switch text, last := words.Number(level.Left), i == len(p.Stock)-1; {
		case p.font.Width(text) <= above.Width() && (!last || i == 0):
			p.s.Text(above, p.font, sheet.Left, text)
		case i == lowest && level.Left < p.Stock[len(p.Stock)-1].Left && below.Bottom < p.area.Bottom && below.Left > p.area.Left:
			p.s.Text(below, p.font, sheet.Right, text)
		}
	}
	p.s.Line(sheet.Pen{Colour: ink, Width: 1.6}, line...)
	for i := 1; i < len(p.Stock); i++ {
		drawSale(p.s, points[i], p.font.Size, p.Stock[i].Again)
	}
	beyond := sheet.Box{Left: end.X + 7, Right: p.s.Right - 4, Top: end.Y, Bottom: end.Y}
	p.s.Text(beyond, p.font, sheet.Left, words.Number(p.Stock[len(p.Stock)-1].Left))
}
