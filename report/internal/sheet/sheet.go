// Package sheet lays shapes and text out on gonum/plot's canvases. Its units are
// points on a slide, counted from the top left, and scale with the file's size.
//
// It leaves out the root package of gonum/plot, which parses twelve fonts at the
// start of every process.
package sheet

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Point is a place on a sheet.
type Point struct{ X, Y float64 }

// Box is a rectangle on a sheet.
type Box struct{ Left, Top, Right, Bottom float64 }

// Width is never negative.
func (b Box) Width() float64 { return max(0, b.Right-b.Left) }

// Height is never negative.
func (b Box) Height() float64 { return max(0, b.Bottom-b.Top) }

// Centre is the middle of b.
func (b Box) Centre() Point { return Point{(b.Left + b.Right) / 2, (b.Top + b.Bottom) / 2} }

// Inset moves each side inwards.
func (b Box) Inset(x, y float64) Box { return Box{b.Left + x, b.Top + y, b.Right - x, b.Bottom - y} }

// Between returns the part of b's height that lies between two x positions.
func (b Box) Between(left, right float64) Box { return Box{left, b.Top, right, b.Bottom} }

// CutTop removes a strip from the top of b, and returns it.
func (b *Box) CutTop(height float64) Box {
	b.Top += height
	return Box{b.Left, b.Top - height, b.Right, b.Top}
}

// CutBottom removes a strip from the bottom of b, and returns it.
func (b *Box) CutBottom(height float64) Box {
	b.Bottom -= height
	return Box{b.Left, b.Bottom, b.Right, b.Bottom + height}
}

// CutLeft removes a strip from the left of b, and returns it.
func (b *Box) CutLeft(width float64) Box {
	b.Left += width
	return b.Between(b.Left-width, b.Left)
}

// CutRight removes a strip from the right of b, and returns it.
func (b *Box) CutRight(width float64) Box {
	b.Right -= width
	return b.Between(b.Right, b.Right+width)
}

// Tile returns one of the equal parts of b.
func (b Box) Tile(column, columns, row, rows int) Box {
	width, height := b.Width()/float64(columns), b.Height()/float64(rows)
	left, top := b.Left+width*float64(column), b.Top+height*float64(row)
	return Box{left, top, left + width, top + height}
}

func (b Box) corners() []Point {
	return []Point{{b.Left, b.Top}, {b.Right, b.Top}, {b.Right, b.Bottom}, {b.Left, b.Bottom}}
}

// Canvas is the part of vg.Canvas that a sheet needs. Its paths have no curves.
type Canvas interface {
	SetColor(color.Color)
	SetLineWidth(vg.Length)
	SetLineDash(pattern []vg.Length, offset vg.Length)
	Stroke(vg.Path)
	Fill(vg.Path)
	FillString(font.Face, vg.Point, string)
}

// Sheet is something to draw on.
type Sheet struct {
	Box

	canvas Canvas
	scale  float64
}

// New returns a sheet that covers a canvas of the given size.
func New(canvas Canvas, size Size) *Sheet {
	scale := size.scale()
	return &Sheet{Box{0, 0, size.Width.Points() / scale, size.Height.Points() / scale}, canvas, scale}
}

// point rounds to a hundredth, which keeps files short and the same on every processor.
func (s *Sheet) point(p Point) vg.Point {
	round := func(f float64) vg.Length { return vg.Length(math.Round(f*s.scale*100) / 100) }
	return vg.Point{X: round(p.X), Y: round(s.Bottom - p.Y)}
}

func (s *Sheet) path(lines ...[]Point) vg.Path {
	var path vg.Path
	for _, line := range lines {
		for i, p := range line {
			if i == 0 {
				path.Move(s.point(p))
			} else {
				path.Line(s.point(p))
			}
		}
	}
	return path
}

// Polygon fills the shape with these corners.
func (s *Sheet) Polygon(fill color.RGBA, corners ...Point) {
	path := s.path(corners)
	path.Close()
	s.canvas.SetColor(fill)
	s.canvas.Fill(path)
}

// Fill paints a box.
func (s *Sheet) Fill(b Box, fill color.RGBA) { s.Polygon(fill, b.corners()...) }

// Bars paints boxes with an edge, so that even one of no width shows.
func (s *Sheet) Bars(boxes []Box, fill color.RGBA, edge Pen) {
	var all, wide [][]Point
	for _, b := range boxes {
		if b.Width() < edge.Width {
			all = append(all, []Point{{b.Left, b.Top - edge.Width/2}, {b.Left, b.Bottom + edge.Width/2}})
		} else {
			outline := append(b.corners(), Point{b.Left, b.Top})
			all, wide = append(all, outline), append(wide, outline)
		}
	}
	if len(wide) > 0 {
		s.canvas.SetColor(fill)
		s.canvas.Fill(s.path(wide...))
	}
	s.Lines(edge, all)
}

// Pen is a style of line. It is solid if Dash is zero.
type Pen struct {
	Colour      color.RGBA
	Width, Dash float64
}

// Line joins the points.
func (s *Sheet) Line(pen Pen, points ...Point) { s.Lines(pen, [][]Point{points}) }

// Lines draws several lines as one path.
func (s *Sheet) Lines(pen Pen, lines [][]Point) {
	path := s.path(lines...)
	if len(path) < 2 {
		return
	}
	var dashes []vg.Length
	if pen.Dash > 0 {
		dashes = []vg.Length{vg.Length(pen.Dash * s.scale), vg.Length(pen.Dash * s.scale * 0.7)}
	}
	s.canvas.SetColor(pen.Colour)
	s.canvas.SetLineWidth(vg.Length(pen.Width * s.scale))
	s.canvas.SetLineDash(dashes, 0)
	s.canvas.Stroke(path)
}

// Hatch rules a box with slanting lines, which show in grey as well as in colour.
func (s *Sheet) Hatch(b Box, pen Pen) {
	const gap = 9
	var lines [][]Point
	width, height := b.Width(), b.Height()
	for d := gap / 2.0; d < width+height; d += gap {
		lines = append(lines, []Point{{b.Left + max(0, d-height), b.Top + min(d, height)}, {b.Left + min(d, width), b.Top + max(0, d-width)}})
	}
	s.Lines(pen, lines)
}

// Shape is the outline of a marker.
type Shape int

// The shapes.
const (
	Circle Shape = iota
	Square
	Triangle
	Diamond
	Wedge
	Shapes // the number of shapes
)

// Marker draws a shape. All shapes of one radius look about as heavy.
func (s *Sheet) Marker(at Point, shape Shape, radius float64, fill color.RGBA) {
	form := [Shapes]struct{ sides, turn, size float64 }{
		{16, 0, 1}, {4, 1.0 / 8, 1.25}, {3, -1.0 / 4, 1.4}, {4, 0, 1.3}, {3, 1.0 / 4, 1.4},
	}[shape]
	corners := make([]Point, int(form.sides))
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * (form.turn + float64(i)/form.sides))
		corners[i] = Point{at.X + radius*form.size*cos, at.Y + radius*form.size*sin}
	}
	s.Polygon(fill, corners...)
}
