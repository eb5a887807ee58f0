package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/results"
)

// maxListed keeps a job summary well under the 1 MiB that GitHub accepts.
const maxListed = 100

// Markdown prints results for a CI job's summary: what failed first, then the verdicts.
func Markdown(w io.Writer, r *results.Results) error {
	var m markdown
	d := document.New(r)
	m.block("## " + escapeMarkdown(d.Title+": "+d.Headline))
	m.prose(d.Evidence + ".")
	for _, section := range document.For(document.Markdown, d.Status, d.Summary, d.Body) {
		if section.Title != "" {
			m.block("### " + escapeMarkdown(section.Title))
		}
		for _, block := range section.Blocks {
			m.render(block)
		}
	}
	return m.flush(w)
}

func (m *markdown) render(block document.Block) {
	switch b := block.(type) {
	case document.Paragraph:
		m.block(labelled(b))
	case document.Facts:
		var lines []string
		for _, fact := range b {
			lines = append(lines, "- "+labelled(fact))
		}
		m.block(strings.Join(lines, "\n"))
	case document.List:
		m.list(b)
	case document.Command:
		m.code("sh", words.Printable(string(b)))
	case document.Legend:
		m.prose(strings.Join(b, " · "))
	case document.Table:
		m.table(b.Rows)
	case document.Standings:
		m.table(b.Rows)
	case document.Matrix:
		m.matrix(b)
	case *document.Account:
		var t text
		t.account(b)
		m.code("text", t.String())
	}
}

// markdown builds GitHub-flavoured Markdown, in which users' text stays text.
type markdown struct{ text }

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]|~#$!]")
	entities  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	backticks = regexp.MustCompile("`+")
)

func escapeMarkdown(s string) string {
	return entities.Replace(markup.ReplaceAllString(words.Printable(s), `\$0`))
}

func (m *markdown) block(source string) {
	m.gap()
	m.WriteString(source + "\n")
}

func (m *markdown) prose(s string) { m.block(escapeMarkdown(s)) }

// code fences body with more backticks than it holds.
func (m *markdown) code(language, body string) {
	fence := "```"
	for _, run := range backticks.FindAllString(body, -1) {
		fence = max(fence, run+"`")
	}
	m.block(fence + language + "\n" + strings.Trim(body, "\n") + "\n" + fence)
}

// table prints rows under the first. A broken verdict is bold.
func (m *markdown) table(rows [][]string) {
	var lines []string
	for i, row := range rows {
		line := "|"
		for _, field := range row {
			if i > 0 && digest.TellsOfBreach(field) {
				line += " **" + escapeMarkdown(field) + "** |"
			} else {
				line += " " + escapeMarkdown(field) + " |"
			}
		}
		if lines = append(lines, line); i == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	m.block(strings.Join(lines, "\n"))
}

func labelled(p document.Paragraph) string {
	if p.Label == "" {
		return escapeMarkdown(p.Text)
	}
	return "**" + escapeMarkdown(p.Label) + ":** " + escapeMarkdown(p.Text)
}

func (m *markdown) list(items document.List) {
	for _, item := range items[:min(len(items), maxListed)] {
		m.block("**" + escapeMarkdown(strings.TrimSpace(item.Subject)) + "** " + escapeMarkdown(item.Text))
		if item.Command != "" {
			m.render(document.Command(item.Command))
		}
	}
	if more := len(items) - maxListed; more > 0 {
		m.prose(fmt.Sprintf("%d more are in the results.", more))
	}
}

// matrix folds the commands that replay its broken cells away under the table.
func (m *markdown) matrix(matrix document.Matrix) {
	m.block("### Verdicts")
	m.table(matrix.Table().Rows)
	m.render(document.Legend(matrix.Key()))
	var replays text
	listed := 0
	for _, strategy := range matrix.Strategies {
		for _, situation := range matrix.Situations {
			if c := matrix.At(strategy, situation); c != nil && c.Verdict() == checker.Broken && listed < maxListed {
				_, worst := c.Worst()
				replays.line("# %s", digest.Violation(c))
				replays.line("%s", worst.Replay)
				listed++
			}
		}
	}
	if listed > 0 {
		m.block(fmt.Sprintf("<details><summary>How to replay %s</summary>", words.Count(listed, "broken cell")))
		m.code("sh", replays.String())
		m.block("</details>")
	}
}
