// Package safecsv writes CSV that a spreadsheet will not run as formulas.
package safecsv

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Write puts an apostrophe before any field that starts like a formula and is
// not a number. Spreadsheets take that to mean text.
func Write(w io.Writer, rows [][]string) error {
	safe := make([][]string, len(rows))
	for i, row := range rows {
		for _, field := range row {
			field = words.Printable(field)
			if _, err := strconv.ParseFloat(field, 64); err != nil && strings.IndexAny(strings.TrimSpace(field), "=+-@") == 0 {
				field = "'" + field
			}
			safe[i] = append(safe[i], field)
		}
	}
	return csv.NewWriter(w).WriteAll(safe)
}

// Number writes n in plain digits, to nine decimal places at most.
func Number[N ~int | ~int64 | ~float64](n N) string {
	f := float64(n)
	if math.Abs(f) < 1e6 {
		f = math.Round(f*1e9) / 1e9
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
