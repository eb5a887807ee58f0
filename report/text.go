package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Text for a terminal fits screenWidth columns, and needs no colour.
const (
	screenWidth = 100
	columnGap   = 2
	maxCell     = 44
)

// text builds a page for a terminal. Control characters in users' text do not reach it.
type text struct{ strings.Builder }

// gap leaves one empty line after what has been written, if anything has.
func (t *text) gap() {
	if t.Len() > 0 && !strings.HasSuffix(t.String(), "\n\n") {
		t.WriteByte('\n')
	}
}

// line never wraps, so a command can be copied.
func (t *text) line(format string, args ...any) {
	t.WriteString(words.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// paragraph wraps body, with label before its first line and spaces before the rest.
func (t *text) paragraph(label, body string) {
	label = words.Printable(label)
	indent := twwidth.Width(label)
	wrapped := wordwrap.WrapString(words.Printable(body), uint(max(screenWidth-indent, 30)))
	t.WriteString(label + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent)) + "\n")
}

// table prints rows under the first, which is the header. Columns that do not
// fit go into further tables, each of which repeats the first fixed columns.
func (t *text) table(fixed int, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = words.Clip(words.Printable(row[i]), maxCell)
			widths[i] = max(widths[i], twwidth.Width(row[i])+columnGap)
		}
	}
	for start, end := fixed, fixed; start < len(widths); start = end {
		used := 0
		for _, width := range widths[:fixed] {
			used += width
		}
		for ; end < len(widths) && (end == start || used+widths[end] <= screenWidth+columnGap); end++ {
			used += widths[end]
		}
		if start > fixed {
			t.gap()
		}
		t.columns(rows, fixed, start, end)
	}
}

func (t *text) columns(rows [][]string, fixed, start, end int) {
	var out strings.Builder
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Symbols: tw.NewSymbols(tw.StyleASCII),
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off}},
		})),
		tablewriter.WithPadding(tw.Padding{Right: strings.Repeat(" ", columnGap), Overwrite: true}),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft),
	)
	for i, row := range rows {
		if row = append(row[:fixed:fixed], row[start:end]...); i == 0 {
			table.Header(row)
		} else {
			_ = table.Append(row) // Rows of strings, written to a Builder, cannot fail.
		}
	}
	_ = table.Render()
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	widest := 0
	for i := range lines {
		if lines[i] = strings.TrimRight(lines[i], " "); i != 1 {
			widest = max(widest, twwidth.Width(lines[i]))
		}
	}
	if len(lines) > 1 {
		lines[1] = strings.Repeat("-", widest) // The library's rule takes in the last column's padding.
	}
	t.WriteString(strings.Join(lines, "\n") + "\n")
}

func (t *text) flush(w io.Writer) error {
	_, err := io.WriteString(w, strings.TrimRight(t.String(), "\n")+"\n")
	return err
}
