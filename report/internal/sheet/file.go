package sheet

import (
	"image/png"
	"io"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// Size is the size of a file's picture. DPI matters only to PNG.
type Size struct {
	Width, Height vg.Length
	DPI           int
}

// scale is the points to each of the sheet's units. A picture is laid out as a
// slide of the same area, except that a small one gives its text more of the room.
func (s Size) scale() float64 {
	width, height := s.Width.Points(), s.Height.Points()
	return min(max(math.Sqrt(width*height/(960*540)), 0.6), width/720, height/440)
}

// PNG draws a picture.
func PNG(w io.Writer, size Size, _ string, draw func(*Sheet)) error {
	canvas := vgimg.NewWith(vgimg.UseWH(size.Width, size.Height), vgimg.UseDPI(size.DPI))
	draw(New(canvas, size))
	return png.Encode(w, canvas.Image())
}
