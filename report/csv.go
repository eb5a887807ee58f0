package report

import (
	"io"

	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/safecsv"
	"github.com/lockbench/lockbench/results"
)

// CSV prints a row for each cell.
func CSV(w io.Writer, r *results.Results) error {
	return safecsv.Write(w, digest.Rows(digest.Cells(r)))
}
