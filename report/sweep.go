package report

import (
	"slices"

	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// sweep prints a table for each scenario, and then where the safe region ends.
func (t *text) sweep(r *results.Results) {
	sweep := digest.NewSweep(r)
	t.line("%s", digest.Evidence(r))
	rows := sweep.Rows()
	for rest := rows[1:]; len(rest) > 0; {
		scenario, table := rest[0][0], [][]string{slices.Clone(rows[0][1:])}
		for ; len(rest) > 0 && rest[0][0] == scenario; rest = rest[1:] {
			table = append(table, rest[0][1:])
		}
		t.blank()
		t.line("Under %s:", scenario)
		t.table(len(table[0])-4, table)
	}
	t.blank()
	t.line("%s", digest.SweepKey)
	t.legend()
	t.blank()
	t.line("Where the safe region ends:")
	for _, region := range sweep.Regions() {
		t.paragraph("  - ", region.Subject+" "+region.Finding+".")
	}
	t.paragraph("", sweep.Caveat())
	t.example(r)
	t.troubles(r)
}
