package chart

import (
	"fmt"
	"regexp"
	"strconv"

	"gonum.org/v1/plot/vg"

	"github.com/lockbench/lockbench/report/internal/sheet"
)

// Size is the size of a chart's file.
type Size = sheet.Size

// At screenDPI, 1920x1080 pixels are the 13⅓ by 7½ inches of a 16:9 slide.
const (
	screenDPI = 144
	printDPI  = 300
)

// Slide is the size of a 16:9 slide.
var Slide = Size{Width: 960, Height: 540, DPI: screenDPI}

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?)x(\d+(?:\.\d+)?)(px|cm|mm|in)?$`)

// ParseSize reads "1920x1080", in pixels, or "16x9cm". The units are px, cm, mm and in.
func ParseSize(text string) (Size, error) {
	parts := sizeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Size{}, fmt.Errorf("want WIDTHxHEIGHT in pixels, cm, mm or in, such as 1920x1080 or 16x9cm, not %q", text)
	}
	unit, physical := map[string]vg.Length{"cm": vg.Centimeter, "mm": vg.Millimeter, "in": vg.Inch}[parts[3]]
	dpi := printDPI
	if !physical {
		unit, dpi = vg.Inch/screenDPI, screenDPI
	}
	// The syntax leaves only a number too large to hold, which becomes infinite and is refused below.
	width, _ := strconv.ParseFloat(parts[1], 64)
	height, _ := strconv.ParseFloat(parts[2], 64)
	size := Size{Width: vg.Length(width) * unit, Height: vg.Length(height) * unit, DPI: dpi}
	switch short, long := min(size.Width, size.Height).Dots(float64(dpi)), max(size.Width, size.Height).Dots(float64(dpi)); {
	case short < 300 || long > 8000:
		return Size{}, fmt.Errorf("each side must be from 300 to 8000 pixels, or from 2.6 to 67 cm, not %s", text)
	case long > 3*short:
		return Size{}, fmt.Errorf("one side may be at most three times the other, not %s", text)
	}
	return size, nil
}
