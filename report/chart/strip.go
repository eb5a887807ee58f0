package chart

import (
	"image/color"
	"math"
	"slices"

	"github.com/lockbench/lockbench/report/internal/sheet"
)

// strip is a row of a timeline that takes labels. Each goes into a gap beside its
// moment, so that it covers no edge and no other label, or else it is left out.
type strip struct {
	sheet.Box
	font sheet.Font
	// walls are the x positions that no label may cross.
	walls   []float64
	grounds []ground
	labels  []label
}

// ground is a part of a strip with a background colour of its own.
type ground struct {
	sheet.Box
	fill color.RGBA
}

type label struct {
	x    float64
	text string
	// before prefers the left of x, and fixed allows no other side. slide is how
	// far from x the label may go.
	before, fixed bool
	slide         float64
	// within, if set, is where the label must stay.
	within   *sheet.Box
	alarming bool
}

// cover records bars that have been drawn on the strip.
func (s *strip) cover(bars []sheet.Box, fill color.RGBA) {
	for _, b := range bars {
		s.walls, s.grounds = append(s.walls, b.Left, b.Right), append(s.grounds, ground{b, fill})
	}
}

// add joins a label to the last if they belong together.
func (s *strip) add(l label) {
	if n := len(s.labels) - 1; n >= 0 && s.labels[n].leadsTo(l, s.font) {
		s.labels[n].text, s.labels[n].fixed = s.labels[n].text+", "+l.text, s.labels[n].fixed && !l.before
	} else {
		s.labels = append(s.labels, l)
	}
}

// leadsTo reports whether two labels share a moment and a side, or face each
// other across too little room for both.
func (l label) leadsTo(next label, font sheet.Font) bool {
	const together, longest = 5, 40
	switch apart := math.Abs(next.x - l.x); {
	case l.within != nil || next.within != nil || len(l.text) > longest:
		return false
	case l.fixed && next.before:
		return apart < font.Width(next.text)
	default:
		return l.before == next.before && apart < together
	}
}

func (s *strip) write(to *sheet.Sheet) {
	const padding = 4
	slices.Sort(s.walls)
	var gaps []sheet.Box
	left := s.Left
	for _, wall := range append(s.walls, s.Right) {
		gaps, left = append(gaps, s.Between(left, wall)), wall
	}
	for _, l := range s.labels {
		font := s.font
		if l.alarming {
			font.Bold, font.Colour = true, alarm
		}
		width := font.Width(l.text) + 2*padding
		i, at := l.place(gaps, width)
		if i < 0 {
			continue
		}
		box := s.Between(at, at+width)
		gaps = slices.Replace(gaps, i, i+1, s.Between(gaps[i].Left, box.Left), s.Between(box.Right, gaps[i].Right))
		s.clear(to, box.Inset(padding/2, max(0.8, (box.Height()-font.Size*1.1)/2)))
		to.Text(box, font, sheet.Middle, l.text)
	}
}

// place returns the best gap for the label and where in it the label starts, or -1.
func (l label) place(gaps []sheet.Box, width float64) (best int, left float64) {
	best, least := -1, math.Inf(1)
	for i, gap := range gaps {
		if gap.Width() < width || l.within != nil && (gap.Left < l.within.Left || gap.Right > l.within.Right) {
			continue
		}
		for _, before := range []bool{l.before, !l.before} {
			wanted := l.x
			if before {
				wanted -= width
			}
			at := min(max(wanted, gap.Left), gap.Right-width)
			cost := math.Abs(at - wanted)
			if cost > l.slide && l.within == nil || l.fixed && before != l.before {
				continue
			} else if before != l.before {
				cost += l.slide + 1
			}
			if cost < least {
				best, left, least = i, at, cost
			}
		}
	}
	return best, left
}

// clear paints over the lines and hatching in a box, and keeps the colours under them.
func (s *strip) clear(to *sheet.Sheet, b sheet.Box) {
	layers := []ground{{b, white}}
	for _, g := range s.grounds {
		switch part := b.Between(max(b.Left, g.Left), min(b.Right, g.Right)); {
		case part == b:
			layers = []ground{{b, g.fill}}
		case part.Width() > 4: // Thinner stripes would make the text hard to read.
			layers = append(layers, ground{part, g.fill})
		}
	}
	for _, layer := range layers {
		to.Fill(layer.Box, layer.fill)
	}
}
