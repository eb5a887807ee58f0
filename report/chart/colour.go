package chart

import (
	"hash/fnv"
	"image/color"
	"slices"

	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/sheet"
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var (
	white = rgb(0xffffff)
	ink   = rgb(0x1b1f24)
	muted = rgb(0x555d66)
	faint = rgb(0xdde1e5)
	paper = rgb(0xf3f4f6)
	alarm = rgb(0xb83a00)
	calm  = rgb(0xd6e9f8)
)

// swatch is a background with the colour of the text on it.
type swatch struct{ fill, text color.RGBA }

// outcomeSwatches differ in lightness as well as in hue.
var outcomeSwatches = map[digest.Outcome]swatch{
	digest.Held: {calm, rgb(0x0b4a78)}, digest.LockBroken: {rgb(0xf2b84b), ink}, digest.StockWrong: {alarm, white},
	digest.Stuck: {rgb(0x2f2447), white}, digest.Unknown: {rgb(0x9aa1a9), ink}, digest.NotApplicable: {paper, muted},
}

func fillKey(label string, fill color.RGBA) key {
	return key{label, func(s *sheet.Sheet, b sheet.Box) { s.Fill(b, fill) }}
}

// look is how a strategy is drawn in every chart. No palette tells twenty things
// apart, so a shape goes with the colour, and the name is always written beside it.
type look struct {
	colour color.RGBA
	shape  sheet.Shape
}

// palette is Okabe and Ito's for colour-blind readers, less its yellow, with two of Paul Tol's.
var palette = []color.RGBA{
	rgb(0xd55e00), rgb(0x0072b2), rgb(0x009e73), rgb(0xe69f00), rgb(0xcc79a7), rgb(0x1b1f24), rgb(0x56b4e9), rgb(0x882255), rgb(0x999933),
}

// familiar gives the strategies that are most often compared the most different looks.
var familiar = []string{
	"token-lua", "watchdog", "fenced", "set-nx-ex", "redsync", "atomic", "setnx", "redisson", "local",
	"token-get-del", "watchdog-naive", "thread-id", "finally-del", "redisson-lease", "setnx-expire", "optimistic",
	"redislock", "none", "redisson-unchecked", "token-native",
}

// lookOf depends on the name alone, so that it is the same in every report.
func lookOf(strategy string) look {
	n := slices.Index(familiar, strategy)
	if n < 0 {
		hash := fnv.New32a()
		hash.Write([]byte(strategy))
		n = len(familiar) + int(hash.Sum32()%uint32(len(palette)*int(sheet.Shapes)-len(familiar)))
	}
	return look{palette[n%len(palette)], sheet.Shape(n) % sheet.Shapes}
}

// tag is a strategy's name, with a warning if its figures are no reason to choose it.
type tag struct{ strategy, warning string }

// flawTag warns of a strategy that is flawed on purpose.
func flawTag(g *digest.Grid, strategy string) tag {
	if g.Flaws[strategy] != "" {
		return tag{strategy, digest.Flawed}
	}
	return tag{strategy: strategy}
}

func warningFont(name sheet.Font) sheet.Font {
	return sheet.Font{Size: min(name.Size, 12), Bold: true, Colour: alarm}
}

// extra is the width that a tag takes beside its name: its marker and its warning.
func (t tag) extra(font sheet.Font) float64 {
	if t.warning == "" {
		return 1.3 * font.Size
	}
	return 1.3*font.Size + 5 + warningFont(font).Width(t.warning)
}

// draw writes the name between its marker and its warning, on as many lines as b has room for.
func (t tag) draw(s *sheet.Sheet, b sheet.Box, font sheet.Font) {
	lines := font.Wrap(t.strategy, b.Width()-t.extra(font), int(b.Height()/font.Size/sheet.Leading))
	l := lookOf(t.strategy)
	s.Marker(b.CutLeft(font.Size).Centre(), l.shape, font.Size*0.3, l.colour)
	b.CutLeft(font.Size * 0.3)
	s.Text(b.CutLeft(font.Width(lines...)), font, sheet.Left, lines...)
	b.CutLeft(5)
	s.Text(b, warningFont(font), sheet.Left, t.warning)
}

// drawHeading writes the tag in bold, as large as fits.
func (t tag) drawHeading(s *sheet.Sheet, b sheet.Box) {
	font := sheet.Font{Size: 16, Bold: true, Colour: ink}
	t.draw(s, b, font.Shrunk(b.Width()-t.extra(font), 11, t.strategy))
}

// nameColumn chooses the font and the width for tags, within a row's height and a widest.
func nameColumn(tags []tag, size, rowHeight, widest float64) (font sheet.Font, width float64) {
	font = sheet.Font{Size: min(size, rowHeight*0.8), Colour: ink}
	for _, t := range tags {
		font = font.Shrunk(widest-t.extra(font), 11, t.strategy)
	}
	for _, t := range tags {
		width = max(width, font.Width(t.strategy)+t.extra(font)+0.1)
	}
	return font, min(widest, width)
}
