package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/report/internal/sheet"
)

// scale maps values to shares of an axis.
type scale struct {
	low, high float64
	log       bool
}

// The extremes of any axis. Nothing measured comes near them, but a results file may be edited.
const (
	smallest = 1e-9
	largest  = 1e15
)

// fromZero is a linear scale that has room for the values.
func fromZero(values ...float64) scale {
	high := min(slices.Max(append(values, 0)), largest)
	if high < smallest {
		high = 1
	}
	step := roundStep(high / 6)
	return scale{high: math.Ceil(high/step) * step}
}

// logarithmic is a scale of whole powers of ten that has room for the values above zero.
func logarithmic(values ...float64) scale {
	low, high := largest, smallest
	for _, v := range values {
		if v > 0 {
			low, high = max(min(low, v), smallest), min(max(high, v), largest)
		}
	}
	first := math.Floor(math.Log10(min(low, high)))
	return scale{math.Pow10(int(first)), math.Pow10(int(max(first+1, math.Ceil(math.Log10(high))))), true}
}

// share is from 0 to 1, even for a value beyond the scale.
func (s scale) share(v float64) float64 {
	if v = min(max(v, s.low), s.high); s.log {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

func (s scale) x(b sheet.Box, v float64) float64 { return b.Left + b.Width()*s.share(v) }

func (s scale) y(b sheet.Box, v float64) float64 { return b.Bottom - b.Height()*s.share(v) }

// roundStep is the first of 1, 2, 5, 10, 20 and so on that is at least rough.
func roundStep(rough float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}

// tick is a labelled place on an axis.
type tick struct {
	share float64
	label string
}

// ticks returns round values, about as many as asked for at most.
func (s scale) ticks(most int, label func(float64) string) []tick {
	var ticks []tick
	if s.log {
		for power := int(math.Round(math.Log10(s.low))); math.Pow10(power) <= s.high; power++ {
			ticks = append(ticks, tick{s.share(math.Pow10(power)), label(math.Pow10(power))})
		}
		return ticks
	}
	step := roundStep((s.high - s.low) / float64(most))
	for n := range most + 2 {
		if v := (math.Ceil(s.low/step) + float64(n)) * step; v <= s.high+step/1e6 {
			ticks = append(ticks, tick{s.share(v), label(v)})
		}
	}
	return ticks
}

// plain writes a tick's value with the digits that it needs.
func plain(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 13, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

var (
	gridPen  = sheet.Pen{Colour: faint, Width: 0.8}
	axisPen  = sheet.Pen{Colour: muted, Width: 1}
	axisFont = sheet.Font{Size: 14, Colour: muted}
)

// axisHeight is the room that drawXAxis takes under a plot.
const axisHeight = 38

// drawXAxis rules a plot's area, and labels it below.
func drawXAxis(s *sheet.Sheet, area sheet.Box, ticks []tick, title string) {
	var rules [][]sheet.Point
	for _, t := range ticks {
		x := area.Left + t.share*area.Width()
		rules = append(rules, []sheet.Point{{X: x, Y: area.Top}, {X: x, Y: area.Bottom + 3}})
	}
	s.Lines(gridPen, rules)
	s.Line(axisPen, sheet.Point{X: area.Left, Y: area.Bottom}, sheet.Point{X: area.Right, Y: area.Bottom})
	below := sheet.Box{Left: area.Left, Top: area.Bottom + 3, Right: area.Right, Bottom: area.Bottom + axisHeight}
	drawTickLabels(s, below.CutTop(18), axisFont, ticks)
	s.Text(below, axisFont, sheet.Middle, title)
}

// drawTickLabels writes every label, or every second or third if they would touch.
// Those at the ends may reach a little beyond the strip.
func drawTickLabels(s *sheet.Sheet, strip sheet.Box, font sheet.Font, ticks []tick) {
	const overhang = 20
	labels, pitch := make([]string, len(ticks)), strip.Width()
	for i, t := range ticks {
		if labels[i] = t.label; i > 0 {
			pitch = min(pitch, (t.share-ticks[i-1].share)*strip.Width())
		}
	}
	font = font.Shrunk(pitch-6, 11, labels...)
	width := min(font.Width(labels...), max(pitch-6, 90))
	every := int(min(math.Ceil((width+5)/max(pitch, 0.01)), 1e6))
	free := math.Inf(-1)
	for i := 0; i < len(ticks); i += max(every, 1) {
		w := min(width, font.Width(labels[i]))
		left := min(max(strip.Left+ticks[i].share*strip.Width()-w/2, strip.Left-overhang), strip.Right+overhang-w)
		if left >= free {
			s.Text(strip.Between(left, left+w), font, sheet.Middle, labels[i])
			free = left + w + 4
		}
	}
}

// drawYAxis cuts the room for its labels from the left of area, and rules the rest.
func drawYAxis(s *sheet.Sheet, area *sheet.Box, ticks []tick) {
	width := 0.0
	for _, t := range ticks {
		width = min(max(width, axisFont.Width(t.label)), area.Width()/4)
	}
	strip := area.CutLeft(width)
	area.CutLeft(6)
	free := math.Inf(1)
	for _, t := range ticks {
		y := area.Bottom - t.share*area.Height()
		s.Line(gridPen, sheet.Point{X: area.Left, Y: y}, sheet.Point{X: area.Right, Y: y})
		if strip.Top, strip.Bottom = y, y; y <= free {
			s.Text(strip, axisFont, sheet.Right, t.label)
			free = y - axisFont.Size*sheet.Leading
		}
	}
}
