package sheet

import (
	"bytes"
	"fmt"
	"html"
	"image/png"
	"io"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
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

// vgsvg names one font on every text, with nothing to fall back on. It is named
// once at the root instead, followed by fonts of the same widths.
var shorten = strings.NewReplacer(
	"\n\tstyle=\"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", ` style="`,
	"\n\tstyle=\"font-family:Liberation Sans;font-variant:normal;font-weight:bold;font-style:normal;", ` style="font-weight:bold;`,
)

// SVG draws a picture. title is what a screen reader says of it.
func SVG(w io.Writer, size Size, title string, draw func(*Sheet)) error {
	canvas := vgsvg.New(size.Width, size.Height)
	draw(New(canvas, size))
	var drawn bytes.Buffer
	if _, err := canvas.WriteTo(&drawn); err != nil {
		return err
	}
	_, body, _ := strings.Cut(drawn.String(), "xlink\">\n")
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.5[1]gpt" height="%.5[2]gpt" viewBox="0 0 %.5[1]g %.5[2]g" role="img" `+
		`font-family="'Liberation Sans',Arimo,Arial,Helvetica,sans-serif">`+"\n<title>%[3]s</title>\n%[4]s",
		size.Width.Points(), size.Height.Points(), html.EscapeString(clean(title)), shorten.Replace(body))
	return err
}

// PNG draws a picture.
func PNG(w io.Writer, size Size, _ string, draw func(*Sheet)) error {
	canvas := vgimg.NewWith(vgimg.UseWH(size.Width, size.Height), vgimg.UseDPI(size.DPI))
	draw(New(canvas, size))
	return png.Encode(w, canvas.Image())
}
