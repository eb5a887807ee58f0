package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// maxListed keeps a job summary well under the 1 MiB that GitHub accepts.
const maxListed = 100

// Markdown prints results for a CI job's summary: what failed first, then the verdicts.
func Markdown(w io.Writer, r *results.Results) error {
	var m markdown
	m.block("## " + escapeMarkdown(strings.TrimSpace("lockbench "+r.Command)+": "+digest.Finding(r)))
	m.failures(r)
	switch layout, special := layouts[r.Command]; {
	case r.Command == "sweep":
		m.prose(digest.Evidence(r) + ".")
		m.sweep(r)
	case r.Command == "bench":
		m.prose(digest.Evidence(r) + ". Figures are medians over the runs.")
		m.table(digest.BenchRows(r))
	case special:
		var t text
		layout(&t, r)
		m.code("text", t.String())
		return m.flush(w)
	default:
		m.prose(digest.Evidence(r) + ".")
		m.matrix(digest.NewGrid(r))
	}
	var troubles text
	if troubles.troubles(r); troubles.Len() > 0 {
		m.code("text", troubles.String())
	}
	return m.flush(w)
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
	if m.Len() > 0 {
		m.blank()
	}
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
			if field = escapeMarkdown(field); strings.HasPrefix(field, "BROKEN") {
				field = "**" + field + "**"
			}
			line += " " + field + " |"
		}
		if lines = append(lines, line); i == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	m.block(strings.Join(lines, "\n"))
}

func (m *markdown) failures(r *results.Results) {
	failures := r.Failures()
	if len(failures) == 0 {
		if r.Gate != nil {
			m.block("**Passed:** nothing went against " + escapeMarkdown(digest.Demands(r.Gate)) + ".")
		}
		return
	}
	m.block("### FAILED: " + words.Count(len(failures), "problem"))
	for _, failure := range failures[:min(len(failures), maxListed)] {
		m.block(fmt.Sprintf("**%s:** %s", escapeMarkdown(strings.TrimSpace(failure.Cell)), escapeMarkdown(failure.Problem)))
		if failure.Replay != "" {
			m.code("sh", words.Printable(failure.Replay))
		}
	}
	if more := len(failures) - maxListed; more > 0 {
		m.prose(fmt.Sprintf("%d more are in the results.", more))
	}
	m.block("### Verdicts")
}

func (m *markdown) matrix(g *digest.Grid) {
	m.table(matrixRows(g))
	m.prose(digest.VerdictKey)
	m.prose(digest.LetterKey)
	m.table(g.CostRows())
	var replays text
	listed := 0
	for _, strategy := range g.Strategies {
		for _, situation := range g.Situations {
			if c := g.At(strategy, situation); c != nil && c.Verdict() == checker.Broken && listed < maxListed {
				property, worst := c.Worst()
				replays.line("# %s broke %s %s", c.Label(), property, digest.Grounds(c, property))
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

func (m *markdown) sweep(r *results.Results) {
	sweep := digest.NewSweep(r)
	m.table(sweep.Rows())
	m.prose(digest.SweepKey)
	m.block("### Where the safe region ends")
	var items []string
	for _, region := range sweep.Regions() {
		items = append(items, "- **"+escapeMarkdown(strings.TrimSpace(region.Subject))+"** "+escapeMarkdown(region.Finding)+".")
	}
	m.block(strings.Join(items, "\n"))
	m.prose(sweep.Caveat())
}
