package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/safecsv"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
)

// maxStackedRows is the most rows, of all its panels together, that a timeline keeps readable.
const maxStackedRows = 29

// timeline is the stories of one or more cells, on one axis of time.
type timeline struct {
	panels             []*panel
	simulated, stacked bool
}

// Timeline draws a cell's story. It returns nil if the cell has none, or one about nobody.
func Timeline(c *results.Cell) *Chart {
	p := newPanel(c)
	if p == nil {
		return nil
	}
	parts := []string{outdir.SafeName(c.Strategy), outdir.SafeName(c.Scenario)}
	for _, param := range c.Params {
		parts = append(parts, outdir.SafeName(param.Field+"-"+param.Value))
	}
	if len(parts) > 4 {
		parts = append(parts[:2], outdir.SafeName(c.Situation()))
	}
	chart := (&timeline{panels: []*panel{p}, simulated: c.Simulated}).chart(strings.Join(parts, "_"))
	chart.Title = digest.Name(c.Strategy) + " under " + digest.Name(c.Situation()) + ": " + p.finding()
	chart.Note = p.lettered(c.Story.Caption)
	if c.Engine == "file" {
		chart.Title = digest.Name(c.Scenario) + ": " + p.finding()
	} else {
		chart.footnote = fmt.Sprintf("Seed %d, on %s.%s", c.Story.Seed, digest.Name(c.Story.Key), p.cast())
	}
	return chart
}

// stacks draws the stories of several strategies in one scenario, one above the other.
func stacks(r *results.Results) []*Chart {
	var (
		panels []*panel
		most   float64
	)
	for _, c := range digest.Cells(r) {
		if p := newPanel(c); p != nil {
			panels, most = append(panels, p), max(most, p.rows(true))
		}
	}
	if len(panels) < 2 {
		return nil
	}
	var charts []*Chart
	title := digest.NewGrid(r).Answer()
	for _, page := range pages(panels, min(4, int(maxStackedRows/most))) {
		chart := (&timeline{panels: page, simulated: digest.Simulated(r), stacked: true}).chart("timeline_" + outdir.SafeName(r.Cells[0].Scenario))
		chart.Title, chart.Note = title, fmt.Sprintf("One run of each, on seed %d, in the same scenario. Each letter is a worker.", r.Seed)
		charts = append(charts, chart)
	}
	return numbered(charts)
}

func (t *timeline) chart(name string) *Chart {
	return &Chart{Name: name, legend: t.legend(), body: t.draw, data: t.data}
}

// clock is the axis of time, in seconds. It leaves a little room at each end.
func (t *timeline) clock() scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range t.panels {
		low, high = min(low, p.From.Seconds()), max(high, p.To.Seconds())
	}
	high = max(high, low+max(1e-6, math.Abs(low)*1e-9))
	margin := (high - low) / 100
	return scale{low: low - margin, high: high + margin}
}

func (t *timeline) draw(s *sheet.Sheet, b sheet.Box) {
	stacked := t.stacked
	b.CutBottom(axisHeight)
	rows, names := 0.0, []string{}
	for _, p := range t.panels {
		rows, names = rows+p.rows(stacked), append(names, p.rowNames()...)
	}
	row := min(b.Height()/rows, 64)
	b.Bottom = b.Top + row*rows
	font := sheet.Font{Size: min(16, row*0.72), Colour: ink}
	var captions sheet.Box
	if stacked {
		captions = b.CutLeft(b.Width() * 0.25)
	}
	nameStrip := b.CutLeft(min(font.Width(names...), b.Width()/5) + 8)
	b.CutRight(font.Size * 2)
	clock := t.clock()
	unit, perSecond := "s", 1.0
	if max(clock.high, -clock.low) < 1 {
		unit, perSecond = "ms", 1e3
	}
	title := "time (" + unit + ")"
	if t.simulated {
		title = "simulated " + title
	}
	drawXAxis(s, b, clock.ticks(10, func(v float64) string { return plain(v * perSecond) }), title)
	for i, p := range t.panels {
		area := b.CutTop(row * p.rows(stacked))
		if stacked {
			p.drawCaption(s, area.Between(captions.Left, captions.Right-12))
		}
		if i > 0 {
			s.Line(axisPen, sheet.Point{X: captions.Left, Y: area.Top}, sheet.Point{X: area.Right, Y: area.Top})
		}
		(&painter{s, p, clock, font, area, nameStrip.Left}).draw(row)
	}
}

func (p *panel) drawCaption(s *sheet.Sheet, b sheet.Box) {
	b.CutTop(4)
	outcome := outcomeSwatches[digest.OutcomeOf(p.cell)]
	verdict, font := digest.Phrase(p.cell), sheet.Font{Size: 12, Bold: true, Colour: outcome.text}
	if p.cell.Verdict() == checker.Held {
		verdict += " " + digest.Tally(p.cell)
	} else if amount := digest.Amount(p.cell); amount != "" {
		verdict = amount
	}
	head := b.CutTop(19)
	badge := head.CutRight(min(font.Width(verdict)+10, head.Width()/2))
	s.Fill(badge.Inset(0, 1), outcome.fill)
	s.Text(badge, font, sheet.Middle, verdict)
	head.CutRight(4)
	tag{strategy: p.cell.Strategy}.drawHeading(s, head)
	b.CutTop(3)
	font = sheet.Font{Size: 13, Colour: muted}
	caption := p.lettered(p.cell.Story.Caption)
	lines := func() int { return int((b.Height() - 2) / (font.Size * sheet.Leading)) }
	for font.Size > 10 && len(font.Wrap(caption, b.Width(), lines()+1)) > lines() {
		font.Size--
	}
	s.Paragraph(&b, font, lines(), caption)
}

func (t *timeline) legend() []key {
	var keys []key
	add := func(label string, shown func(*panel) bool, sample func(*sheet.Sheet, sheet.Box)) {
		if slices.ContainsFunc(t.panels, shown) {
			keys = append(keys, key{label, sample})
		}
	}
	for _, style := range spanStyles {
		add(style.label, func(p *panel) bool { return p.has(style.state) }, func(s *sheet.Sheet, b sheet.Box) { style.draw(s, []sheet.Box{b}) })
	}
	add("two inside", func(p *panel) bool { return len(p.crowded) > 0 }, func(s *sheet.Sheet, b sheet.Box) { s.Bars([]sheet.Box{b}, crowdedFill, crowdedPen) })
	add("renewed", func(p *panel) bool {
		return slices.ContainsFunc(p.Owners, func(o results.Ownership) bool { return len(o.Renewals) > 0 })
	}, func(s *sheet.Sheet, b sheet.Box) { drawRenewal(s, b.Centre(), b.Height()) })
	add("key expired or taken", func(p *panel) bool {
		return slices.ContainsFunc(p.Owners, func(o results.Ownership) bool { return ending(o) != "" })
	}, drawLoss)
	add("fault", func(p *panel) bool {
		return slices.ContainsFunc(p.Marks, func(m results.Mark) bool { return m.Broke == "" })
	}, func(s *sheet.Sheet, b sheet.Box) { drawFault(s, b.Centre(), 18) })
	add("sale", func(p *panel) bool { return len(p.Stock) > 1 }, func(s *sheet.Sheet, b sheet.Box) { drawSale(s, b.Centre(), 15, false) })
	add("sold again", func(p *panel) bool {
		return slices.ContainsFunc(p.Stock, func(level results.Level) bool { return level.Again })
	}, func(s *sheet.Sheet, b sheet.Box) { drawSale(s, b.Centre(), 15, true) })
	clock := t.clock()
	add("not shown", func(p *panel) bool { return len(p.unshown(clock)) > 0 }, fillKey("", unshownFill).sample)
	return keys
}

func (t *timeline) data() [][]string {
	rows := [][]string{{"strategy", "scenario", "seed", "key", "simulated_time", "series", "who", "from_s", "to_s", "value"}}
	for _, p := range t.panels {
		add := func(series, who string, from, to float64, value string) {
			rows = append(rows, []string{
				p.cell.Strategy, p.cell.Situation(), fmt.Sprint(p.cell.Story.Seed), p.cell.Story.Key, fmt.Sprint(t.simulated),
				series, who, safecsv.Number(from), safecsv.Number(to), value,
			})
		}
		for _, lane := range p.Lanes {
			for _, span := range lane.Spans {
				add("worker", lane.Worker, span.From.Seconds(), span.To.Seconds(), string(span.State))
			}
			for _, step := range lane.Steps {
				add("step", lane.Worker, step.At.Seconds(), step.At.Seconds(), step.Text)
			}
		}
		for _, o := range p.Owners {
			add("key", o.Worker, o.From.Seconds(), o.To.Seconds(), cmp.Or(ending(o), o.End))
			for _, at := range o.Renewals {
				add("renewal", o.Worker, at.Seconds(), at.Seconds(), "")
			}
		}
		for _, level := range p.Stock {
			add("stock", "", level.At.Seconds(), level.At.Seconds(), fmt.Sprint(level.Left))
		}
		for _, m := range p.Marks {
			if m.Broke != "" {
				add("violation", m.Who, m.At.Seconds(), m.At.Seconds(), string(m.Broke))
			} else {
				add("fault", m.Who, m.At.Seconds(), m.At.Seconds(), cmp.Or(m.Note, m.Fault))
			}
		}
	}
	return rows
}
