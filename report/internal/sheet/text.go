package sheet

import (
	"image/color"
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Leading is the height of a line of text, as a multiple of its size.
const Leading = 1.22

// maxRunes is more than any sheet has room for.
const maxRunes = 600

// typeface is a font at a size of one, with the widths of the characters met so far.
type typeface struct {
	font.Face
	widths sync.Map
}

var (
	regular = lazily(liberationsansregular.TTF, xfont.WeightNormal)
	bold    = lazily(liberationsansbold.TTF, xfont.WeightBold)
)

func lazily(ttf []byte, weight xfont.Weight) func() *typeface {
	return sync.OnceValue(func() *typeface {
		parsed, err := opentype.Parse(ttf)
		if err != nil {
			panic(err) // The font is part of the program.
		}
		return &typeface{Face: font.Face{Font: font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: 1}, Face: parsed}}
	})
}

func (t *typeface) has(r rune) bool {
	glyph, err := t.Face.Face.GlyphIndex(nil, r)
	return err == nil && glyph != 0
}

func (t *typeface) width(r rune) float64 {
	if known, ok := t.widths.Load(r); ok {
		return known.(float64)
	}
	// A browser draws a character that the font lacks in another font, and often a full square wide.
	width := 1.0
	if t.has(r) {
		width = t.Width(string(r)).Points()
	}
	t.widths.Store(r, width)
	return width
}

// Font is a style of text.
type Font struct {
	Size   float64
	Bold   bool
	Colour color.RGBA
}

func (f Font) face() *typeface {
	if f.Bold {
		return bold()
	}
	return regular()
}

// clean drops what XML cannot hold, and what no sheet has room for.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, words.Clip(text, maxRunes))
}

// Width is that of the widest of the texts, each on one line.
func (f Font) Width(texts ...string) float64 {
	face, widest := f.face(), 0.0
	for _, text := range texts {
		width := 0.0
		for _, r := range clean(text) {
			width += face.width(r)
		}
		widest = max(widest, width)
	}
	return widest * f.Size
}

// Shrunk returns f, made smaller if the texts need that to fit a width, but not below a size.
func (f Font) Shrunk(width, smallest float64, texts ...string) Font {
	if widest := f.Width(texts...); widest > width {
		f.Size = max(min(smallest, f.Size), f.Size*width/widest*0.999)
	}
	return f
}

// fitting counts the first runes that fit a width.
func (f Font) fitting(runes []rune, width float64) int {
	return sort.Search(len(runes), func(n int) bool { return f.Width(string(runes[:n+1])) > width+1e-6 })
}

// Clip shortens text to a width. It cuts the middle, since long names often
// differ only at their ends.
func (f Font) Clip(text string, width float64) string {
	if text = clean(text); f.Width(text) <= width+1e-6 {
		return text
	}
	runes := []rune(text)
	cut := func(kept int) string { return string(runes[:kept-kept/3]) + "…" + string(runes[len(runes)-kept/3:]) }
	tooMany := sort.Search(len(runes), func(kept int) bool { return f.Width(cut(kept)) > width })
	if tooMany == 0 {
		return ""
	}
	return cut(tooMany - 1)
}

// Wrap breaks text into at most a number of lines, and clips the last. It breaks
// at a space if it can, and otherwise after a hyphen.
func (f Font) Wrap(text string, width float64, most int) []string {
	var lines []string
	for rest := strings.TrimSpace(clean(text)); rest != ""; {
		runes := []rune(rest)
		fit := f.fitting(runes, width)
		if fit == len(runes) || fit == 0 || len(lines) >= most-1 {
			return append(lines, f.Clip(rest, width))
		}
		line := string(runes[:fit])
		if space := lastBreak(rest, len(line)); space > 0 {
			line = rest[:space]
		} else if hyphen := strings.LastIndexAny(line, "-_/"); hyphen > 0 {
			line = line[:hyphen+1]
		}
		lines, rest = append(lines, line), strings.TrimSpace(rest[len(line):])
	}
	return lines
}

var unit = regexp.MustCompile(`^\d [mµn]?s\b`)

// lastBreak finds the last space, up to a byte of text, that does not part a number from its unit.
func lastBreak(text string, limit int) int {
	for ; limit > 0; limit-- {
		if text[limit] == ' ' && !unit.MatchString(text[limit-1:]) {
			break
		}
	}
	return limit
}

// Align is the share of the spare width that lies before a text.
type Align float64

// The alignments.
const (
	Left   Align = 0
	Middle Align = 0.5
	Right  Align = 1
)

// Text writes lines around the middle of a box's height, each clipped to its width.
func (s *Sheet) Text(b Box, f Font, align Align, lines ...string) {
	face := f.face().Face
	face.Font.Size = vg.Length(f.Size * s.scale)
	const capHeight = 0.69
	baseline := b.Centre().Y - float64(len(lines)-1)*f.Size*Leading/2 + f.Size*capHeight/2
	for i, line := range lines {
		if line = f.Clip(line, b.Width()); line != "" && f.Size >= 1 {
			s.canvas.SetColor(f.Colour)
			s.canvas.FillString(face, s.point(Point{b.Left + float64(align)*(b.Width()-f.Width(line)), baseline + float64(i)*f.Size*Leading}), line)
		}
	}
}

// Paragraph wraps text at the top of a box, and cuts off the room that it took.
func (s *Sheet) Paragraph(b *Box, f Font, most int, text string) {
	if most < 1 {
		return
	}
	lines := f.Wrap(text, b.Width(), most)
	// Two lines of about one length read better than a full line and a stray word.
	if even := f.Wrap(text, min(b.Width(), 0.6*f.Width(text)), 3); len(lines) == 2 && len(even) == 2 {
		lines = even
	}
	s.Text(b.CutTop(float64(len(lines))*f.Size*Leading), f, Left, lines...)
}
