package sheet

import (
	"fmt"
	"html"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// svgCanvas writes SVG elements. Unlike gonum's own, it gives each text its width,
// so that a viewer which falls back on a wider font narrows the letters and does not run over.
type svgCanvas struct {
	strings.Builder
	height, lineWidth vg.Length
	colour            string
	dashes            []string
}

// SVG draws a picture. title is what a screen reader says of it.
func SVG(w io.Writer, size Size, title string, draw func(*Sheet)) error {
	canvas := &svgCanvas{height: size.Height}
	draw(New(canvas, size))
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]spt" height="%[2]spt" viewBox="0 0 %[1]s %[2]s" role="img" `+
		`font-family="'Liberation Sans',Arimo,Arial,Helvetica,sans-serif">`+"\n<title>%[3]s</title>\n<g fill=\"none\">\n%[4]s</g>\n</svg>\n",
		short(size.Width), short(size.Height), html.EscapeString(clean(title)), canvas.String())
	return err
}

// short writes a length to a tenth of a point, which is finer than a screen shows.
func short(length vg.Length) string {
	return strconv.FormatFloat(math.Round(length.Points()*10)/10, 'f', -1, 64)
}

func (c *svgCanvas) SetColor(colour color.Color) {
	r, g, b, _ := colour.RGBA()
	c.colour = fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (c *svgCanvas) SetLineWidth(width vg.Length) { c.lineWidth = width }

func (c *svgCanvas) SetLineDash(pattern []vg.Length, _ vg.Length) {
	c.dashes = nil
	for _, length := range pattern {
		c.dashes = append(c.dashes, short(length))
	}
}

func (c *svgCanvas) Stroke(path vg.Path) {
	c.beginPath(path)
	if c.dashes != nil {
		fmt.Fprintf(c, ` stroke-dasharray="%s"`, strings.Join(c.dashes, " "))
	}
	fmt.Fprintf(c, ` stroke="%s" stroke-width="%s"/>`+"\n", c.colour, short(c.lineWidth))
}

func (c *svgCanvas) Fill(path vg.Path) {
	c.beginPath(path)
	fmt.Fprintf(c, ` fill="%s"/>`+"\n", c.colour)
}

func (c *svgCanvas) beginPath(path vg.Path) {
	c.WriteString(`<path d="`)
	for _, step := range path {
		switch step.Type {
		case vg.MoveComp:
			c.WriteString("M" + short(step.Pos.X) + "," + short(c.height-step.Pos.Y))
		case vg.LineComp:
			c.WriteString("L" + short(step.Pos.X) + "," + short(c.height-step.Pos.Y))
		case vg.CloseComp:
			c.WriteByte('Z')
		}
	}
	c.WriteByte('"')
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	f, weight := Font{Size: face.Font.Size.Points(), Bold: face.Font.Weight == xfont.WeightBold}, ""
	if f.Bold {
		weight = ` font-weight="bold"`
	}
	fmt.Fprintf(c, `<text x="%s" y="%s" font-size="%.4g"%s fill="%s" textLength="%s" lengthAdjust="spacingAndGlyphs">%s</text>`+"\n",
		short(at.X), short(c.height-at.Y), f.Size, weight, c.colour, short(vg.Length(f.Width(text))), html.EscapeString(text))
}
