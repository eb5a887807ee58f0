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
	//go:embed assets/frame.js
	frameScript string
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"phrase": digest.Phrase, "amount": digest.Amount, "tally": digest.Tally, "outcome": digest.OutcomeOf,
		"count": words.Count[int], "join": strings.Join, "hasPrefix": strings.HasPrefix, "sentence": sentence,
	}).ParseFS(templates, "assets/*.html"))
})

// sentence ends a text with a full stop, so that it does not run into the next.
func sentence(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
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
	// charts sum the results up, and slides are the verdict matrix as pictures.
	charts, slides []*picture
	// room is the bytes that are left for stories.
	room int
	// named counts the details that have asked for each ID.
	named map[string]int
}

type section struct {
	document.Section
	// Parts are its blocks, each with what the page adds to it.
	Parts []document.Block
}

// charts is the block that the document's Charts stand for.
type charts struct {
	document.Charts
	Pictures []*picture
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
	v := &view{folder: f, named: map[string]int{}, Document: d, Results: r, Style: style, Script: script, room: maxBytes - bytesPerCell*len(r.Cells)}
	for _, c := range chart.Overview(r) {
		list := &v.charts
		if strings.HasPrefix(c.Name, chart.MatrixName) {
			list = &v.slides
		}
		if len(*list) < maxCharts {
			drawn := inline(c)
			*list, v.room = append(*list, drawn), v.room-len(drawn.SVG)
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

// picture is a chart as SVG, in which users' text is already escaped.
type picture struct {
	// Name is that of the file to which it can be saved.
	Name, Title string
	SVG         template.HTML
}

func inline(c *chart.Chart) *picture {
	var svg bytes.Buffer
	_ = c.Write(&svg, chart.SVG, chart.Slide) // Writing to a Buffer cannot fail.
	return &picture{c.Name, c.Title, template.HTML(svg.String())}
}
