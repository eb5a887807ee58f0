package page

import (
	"slices"

	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/results"
)

// maxColumns is the most cells in words that fit across a laptop's screen or a sheet of A4.
const maxColumns = 12

// matrix is the verdicts, in as many tables as their columns need.
type matrix struct {
	document.Matrix
	Corner string
	Tables []matrixTable
	Slides []*picture
}

type matrixTable struct {
	Columns []string
	Rows    []matrixRow
}

// matrixRow has a nil detail for a cell with no runs.
type matrixRow struct {
	Name    string
	Flawed  bool
	Details []*detail
}

func (v *view) newMatrix(b document.Matrix) *matrix {
	m, rows, columns, at := &matrix{Matrix: b, Corner: "strategy", Slides: v.slides}, b.Strategies, b.Situations, b.At
	if b.Turned {
		m.Corner, rows, columns = "scenario", b.Situations, b.Strategies
		at = func(situation, strategy string) *results.Cell { return b.At(strategy, situation) }
	}
	tables := (len(columns) + maxColumns - 1) / maxColumns
	for part := range slices.Chunk(columns, (len(columns)+tables-1)/tables) {
		table := matrixTable{Columns: part}
		for _, name := range rows {
			row := matrixRow{name, b.Flaws[name] != "", make([]*detail, len(part))}
			for i, column := range part {
				if c := at(name, column); c != nil {
					row.Details[i] = v.newDetail(document.NewAccount(c))
				}
			}
			table.Rows = append(table.Rows, row)
		}
		m.Tables = append(m.Tables, table)
	}
	return m
}
