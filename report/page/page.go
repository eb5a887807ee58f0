// Package page renders results as one web page that needs no other file and no network.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/internal/document"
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
		"count": words.Count[int], "join": strings.Join, "briefTally": briefTally,
	}).ParseFS(templates, "assets/*.html"))
})

// briefTally shortens "in 3 of 20 runs" to "3 of 20", and "in 20 runs" to "20 runs".
func briefTally(c *results.Cell) string {
	tally := strings.TrimPrefix(digest.Tally(c), "in ")
	if strings.Contains(tally, " of ") {
		return strings.TrimSuffix(tally, " runs")
	}
	return tally
}

// view is what the template shows.
type view struct {
	*document.Document
	Results *results.Results
	Style   template.CSS
	Script  template.JS

	Sections  []section
	Porcupine porcupine

	folder Folder
	charts []template.HTML
	// room is the bytes that are left for stories, and told the cells that have a detail.
	room, told int
}

type section struct {
	document.Section
	// Parts are its blocks, each with what the page adds to it.
	Parts []document.Block
}

// charts is the block that the document's Charts stand for.
type charts struct {
	document.Charts
	Pictures []template.HTML
}

// counterexample is a search's scenario, with the path at which it was saved, if it was.
type counterexample struct {
	document.Counterexample
	Path string
}

// Folder is what a page knows of the files beside it.
type Folder struct {
	// Counterexamples gives the path of each saved scenario from the page's folder, by its usual name.
	Counterexamples map[string]string
}

// Write writes a page that stands alone.
func Write(w io.Writer, r *results.Results) error { return Folder{}.Write(w, r) }

// Write writes the folder's page.
func (f Folder) Write(w io.Writer, r *results.Results) error {
	d := document.New(r)
	v := &view{folder: f, Document: d, Results: r, Style: style, Script: script, room: maxBytes - bytesPerCell*len(r.Cells)}
	for _, c := range chart.Overview(r) {
		// The page has a matrix of its own, which can be clicked.
		if !strings.HasPrefix(c.Name, chart.MatrixName) && len(v.charts) < maxCharts {
			v.charts = append(v.charts, inline(c))
			v.room -= len(v.charts[len(v.charts)-1])
		}
	}
	for _, s := range document.For(document.Page, d.Status, d.Summary, d.Body) {
		parts := make([]document.Block, len(s.Blocks))
		for i, block := range s.Blocks {
			parts[i] = v.enrich(block)
		}
		v.Sections = append(v.Sections, section{s, parts})
	}
	return parsed().Execute(w, v)
}

// enrich adds the pictures to the blocks that have some.
func (v *view) enrich(block document.Block) document.Block {
	switch b := block.(type) {
	case document.Charts:
		return charts{b, v.charts}
	case document.Matrix:
		return v.newMatrix(b)
	case document.Counterexample:
		return counterexample{b, v.folder.Counterexamples[b.Name]}
	case *document.Account:
		return v.newDetail(b)
	}
	return block
}

// inline returns a chart's SVG, in which users' text is already escaped.
func inline(c *chart.Chart) template.HTML {
	var svg bytes.Buffer
	_ = c.Write(&svg, chart.SVG, chart.Slide) // Writing to a Buffer cannot fail.
	return template.HTML(svg.String())
}

// matrix is the table of verdicts. A nil detail is a cell with no runs.
type matrix struct {
	document.Matrix
	Corner  string
	Columns []string
	Rows    []matrixRow
	Key     []string
}

type matrixRow struct {
	Name    string
	Details []*detail
}

// Dense reports whether there are too many columns for words.
func (m *matrix) Dense() bool { return len(m.Columns) > 9 }

func (v *view) newMatrix(b document.Matrix) *matrix {
	m, rows, at := &matrix{Matrix: b, Corner: "strategy", Columns: b.Situations, Key: digest.LetterKey()}, b.Strategies, b.At
	if b.Turned {
		m.Corner, m.Columns, rows = "scenario", b.Strategies, b.Situations
		at = func(situation, strategy string) *results.Cell { return b.At(strategy, situation) }
	}
	for _, name := range rows {
		row := matrixRow{name, make([]*detail, len(m.Columns))}
		for i, column := range m.Columns {
			if c := at(name, column); c != nil {
				row.Details[i] = v.newDetail(document.NewAccount(c))
			}
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}
