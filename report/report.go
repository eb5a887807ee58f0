// Package report renders results as tables, charts, a web page and the formats
// of CI systems. It needs nothing but the results.
package report

import (
	"io"
	"maps"
	"slices"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Format is a way to print results.
type Format func(io.Writer, *results.Results) error

var formats = map[string]Format{
	"table":     Table,
	"markdown":  Markdown,
	"csv":       CSV,
	"junit":     JUnit,
	"benchstat": Benchstat,
	"json":      func(w io.Writer, r *results.Results) error { return r.Write(w) },
}

// Formats lists the names that FormatNamed knows.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// FormatNamed returns a format, or an error that suggests the nearest name.
func FormatNamed(name string) (Format, error) {
	if format, ok := formats[name]; ok {
		return format, nil
	}
	return nil, words.Unknown("format", name, Formats())
}
