package report

import (
	"fmt"
	"io"

	"github.com/lockbench/lockbench/results"
)

// Catalogue prints the strategies and the scenarios, a line each.
func Catalogue(w io.Writer, strategies []results.Strategy, scenarios []results.Scenario) error {
	var t text
	t.line("Strategies (* is flawed on purpose: not for production)")
	for _, s := range strategies {
		name := s.Name
		if s.Flaw != "" {
			name += " *"
		}
		t.paragraph(fmt.Sprintf("  %-21s", name+" "), s.Summary)
	}
	t.gap()
	t.line("Scenarios")
	for _, s := range scenarios {
		t.paragraph(fmt.Sprintf("  %-21s", s.Name+" "), s.Summary)
	}
	return t.flush(w)
}

// Strategy describes one strategy.
func Strategy(w io.Writer, s results.Strategy, nodes int) error {
	var t text
	t.paragraph(s.Name+": ", s.Summary)
	t.line("Kind: %s", s.Kind)
	t.line("Lock nodes: %d", nodes)
	if s.Flaw != "" {
		t.paragraph("Not for production: ", s.Flaw)
	}
	return t.flush(w)
}
