// Package page renders results as one web page that needs no other file and no network.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

var (
	//go:embed assets/*.html
	templates embed.FS
	//go:embed assets/page.css
	style template.CSS
	//go:embed assets/page.js
	script template.JS
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"phrase": digest.Phrase, "letters": digest.Letters, "brief": digest.Brief, "tally": digest.Tally, "outcome": digest.OutcomeOf,
		"cost": digest.Cost, "demands": digest.Demands, "count": words.Count[int],
		"join": func(items []string) string { return strings.Join(items, ", ") },
	}).ParseFS(templates, "assets/*.html"))
})

// view is what the template shows.
type view struct {
	*results.Results
	Style  template.CSS
	Script template.JS

	Finding, Evidence string
	Simulated         bool
	// Text is the terminal's account, for the commands that have no table here.
	Text string
	// Standings and CostHeadings are set for a run.
	Standings    []standing
	CostHeadings []string
	Sweep        *digest.Sweep
	// Figures is a row of headings, and the figures of a sweep or a benchmark.
	Figures [][]string
	Charts  []template.HTML
	// Matrix is nil when the cells are so few that their Details stand in the page.
	Matrix    *matrix
	Details   []*detail
	Porcupine porcupine
}

type standing struct {
	digest.Standing
	Flaw  string
	Costs []string
}

// Write writes the page. text is the results as the terminal shows them.
func Write(w io.Writer, r *results.Results, text string) error {
	v := &view{Results: r, Style: style, Script: script, Finding: digest.Finding(r), Evidence: digest.Evidence(r), Simulated: digest.Simulated(r)}
	g := digest.NewGrid(r)
	for _, c := range chart.Overview(r) {
		// The page has a matrix of its own, which can be clicked.
		if !strings.HasPrefix(c.Name, chart.MatrixName) && len(v.Charts) < maxCharts {
			v.Charts = append(v.Charts, inline(c))
		}
	}
	v.describeCells()
	switch r.Command {
	case "replay", "check":
	case "search":
		v.Text = text
	case "sweep":
		v.Sweep = digest.NewSweep(r)
		v.Figures, v.Matrix = v.Sweep.Rows(), newMatrix(g, v.Details, true)
	case "bench":
		v.Figures, v.Matrix = digest.BenchRows(r), newMatrix(g, v.Details, false)
	default:
		v.rank(g)
		v.Matrix = newMatrix(g, v.Details, false)
	}
	return parsed().Execute(w, v)
}

// rank lists the strategies from the one that failed least.
func (v *view) rank(g *digest.Grid) {
	flaws := map[string]string{}
	for _, s := range v.Strategies {
		flaws[s.Name] = s.Flaw
	}
	costs := g.CostRows()
	v.CostHeadings = costs[0][1:]
	for i, s := range g.Standings() {
		v.Standings = append(v.Standings, standing{s, flaws[s.Strategy], costs[i+1][1:]})
	}
	failures := func(s standing) int { return len(s.Lost) + len(s.Stuck) + len(s.Undecided) }
	slices.SortStableFunc(v.Standings, func(a, b standing) int { return failures(a) - failures(b) })
}

// inline returns a chart's SVG, in which users' text is already escaped.
func inline(c *chart.Chart) template.HTML {
	var svg bytes.Buffer
	_ = c.Write(&svg, chart.SVG, chart.Slide) // Writing to a Buffer cannot fail.
	return template.HTML(svg.String())
}

// matrix is the table of verdicts. A nil detail is a cell with no runs.
type matrix struct {
	Corner   string
	Columns  []string
	Rows     []matrixRow
	Outcomes []digest.Outcome
}

type matrixRow struct {
	Name    string
	Details []*detail
}

// Dense reports whether there are too many columns for words.
func (m *matrix) Dense() bool { return len(m.Columns) > 9 }

// newMatrix has a row for each strategy, or if turned, a column.
func newMatrix(g *digest.Grid, details []*detail, turned bool) *matrix {
	of := map[*results.Cell]*detail{}
	for _, d := range details {
		of[d.Cell] = d
	}
	m, rows, at := &matrix{Corner: "strategy", Columns: g.Situations, Outcomes: g.Outcomes()}, g.Strategies, g.At
	if turned {
		m.Corner, m.Columns, rows = "scenario", g.Strategies, g.Situations
		at = func(situation, strategy string) *results.Cell { return g.At(strategy, situation) }
	}
	for _, name := range rows {
		row := matrixRow{Name: name}
		for _, column := range m.Columns {
			row.Details = append(row.Details, of[at(name, column)])
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}
