package report

import (
	"io"

	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/safecsv"
	"github.com/lockbench/lockbench/results"
)

// CSV prints a row for each cell. Interrupted results get a last column that says so.
func CSV(w io.Writer, r *results.Results) error {
	rows := digest.Rows(digest.Cells(r))
	if r.Interrupted {
		field := "interrupted"
		for i := range rows {
			rows[i], field = append(rows[i], field), "true"
		}
	}
	return safecsv.Write(w, rows)
}
