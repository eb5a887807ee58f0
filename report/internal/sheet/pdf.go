package sheet

import (
	"bytes"
	"image/color"
	"io"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

const pdfFamily = "LiberationSans"

// PDF draws a picture, with the characters that it uses embedded.
func PDF(w io.Writer, size Size, title string, draw func(*Sheet)) error {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: size.Width.Points(), Ht: size.Height.Points()}})
	doc.SetTitle(drawable(clean(title)), true)
	// fpdf writes into the bytes that it is given.
	doc.AddUTF8FontFromBytes(pdfFamily, "", bytes.Clone(liberationsansregular.TTF))
	doc.AddUTF8FontFromBytes(pdfFamily, "B", bytes.Clone(liberationsansbold.TTF))
	doc.AddPage()
	draw(New(&pdfCanvas{doc, size.Height}, size))
	return doc.Output(w)
}

// pdfCanvas stands in for gonum's vgpdf, which can embed only one font in a file
// and garbles any character outside ASCII, such as that of "µs".
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height vg.Length
}

func (c *pdfCanvas) SetColor(colour color.Color) {
	r, g, b, _ := colour.RGBA()
	for _, set := range []func(r, g, b int){c.doc.SetFillColor, c.doc.SetDrawColor, c.doc.SetTextColor} {
		set(int(r>>8), int(g>>8), int(b>>8))
	}
}

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(width.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	var dashes []float64
	for _, length := range pattern {
		dashes = append(dashes, length.Points())
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c *pdfCanvas) Stroke(path vg.Path) { c.trace(path, "D") }

func (c *pdfCanvas) Fill(path vg.Path) { c.trace(path, "F") }

func (c *pdfCanvas) trace(path vg.Path, style string) {
	for _, part := range path {
		switch x, y := part.Pos.X.Points(), (c.height - part.Pos.Y).Points(); part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		default:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	style := ""
	if face.Font.Weight == xfont.WeightBold {
		style = "B"
	}
	c.doc.SetFont(pdfFamily, style, face.Font.Size.Points())
	c.doc.Text(at.X.Points(), (c.height - at.Y).Points(), drawable(text))
}

// drawable replaces the characters that the font lacks.
func drawable(text string) string {
	return strings.Map(func(r rune) rune {
		if !regular().has(r) {
			return '?'
		}
		return r
	}, text)
}
