package report

import (
	"fmt"
	"io"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/results"
)

// Table prints results for a person at a terminal.
func Table(w io.Writer, r *results.Results) error {
	var t text
	d := document.New(r)
	for _, section := range document.For(document.Terminal, d.Body, d.Summary, d.Status) {
		t.gap()
		if section.Title != "" {
			t.line("%s:", section.Title)
		}
		for _, block := range section.Blocks {
			t.render(block)
		}
	}
	return t.flush(w)
}

// Story prints a cell's story, followed by its verdicts.
func Story(w io.Writer, c *results.Cell) error {
	var t text
	t.account(document.NewAccount(c))
	return t.flush(w)
}

func (t *text) render(block document.Block) {
	switch b := block.(type) {
	case document.Paragraph:
		t.paragraph(withColon(b.Label), b.Text)
	case document.Facts:
		width := 0
		for _, fact := range b {
			width = max(width, len(withColon(fact.Label)))
		}
		for _, fact := range b {
			t.paragraph(fmt.Sprintf("  %-*s", width, withColon(fact.Label)), fact.Text)
		}
	case document.List:
		t.list(b)
	case document.Command:
		t.line("  %s", b)
	case document.Legend:
		t.legend(b)
	case document.Table:
		t.gap()
		t.table(b.Keys, b.Rows)
		t.gap()
	case document.Standings:
		t.render(b.Table)
	case document.Matrix:
		t.render(b.Table())
		t.legend(b.Key())
	case *document.Account:
		t.account(b)
	}
}

func withColon(label string) string {
	if label == "" {
		return ""
	}
	return label + ": "
}

func (t *text) list(items document.List) {
	for _, item := range items {
		t.paragraph("  - ", item.Subject+" "+item.Text)
		if item.Command != "" {
			t.line("    %s", item.Command)
		}
	}
}

// legend puts as many whole entries on each line as fit.
func (t *text) legend(entries []string) {
	const gap = "    "
	for len(entries) > 0 {
		line := entries[0]
		for entries = entries[1:]; len(entries) > 0 && len(line+gap+entries[0]) <= screenWidth; entries = entries[1:] {
			line += gap + entries[0]
		}
		t.paragraph("", line)
	}
}

func (t *text) account(a *document.Account) {
	if a.Title != "" {
		t.line("%s", a.Title)
		t.gap()
	}
	if a.Story != nil {
		t.story(a.Story)
		t.gap()
	}
	for _, v := range a.Verdicts {
		word := string(v.Verdict)
		if v.Verdict == checker.Broken {
			word = "BROKEN" // It stands out without colour.
		}
		t.paragraph(fmt.Sprintf("%-10s %-8s ", v.Property, word), v.Grounds)
	}
	if len(a.Figures) > 0 {
		t.gap()
	}
	for _, figures := range a.Figures {
		t.paragraph("", figures)
	}
	for _, note := range a.Notes {
		t.paragraph("Note: ", note+".")
	}
}

func (t *text) story(s *results.Story) {
	for _, line := range s.Lines {
		at := fmt.Sprintf("%10.4f s  ", line.At.Seconds())
		if line.Broke != "" {
			t.line("%s>>> %s is broken", at, line.Broke)
		} else {
			t.paragraph(fmt.Sprintf("%s%-6s ", at, words.Clip(line.Who, maxCell)), line.Text)
		}
	}
}
