package page

import (
	"html"
	"html/template"
	"strconv"
	"strings"

	viewer "github.com/anishathalye/porcupine"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// A page stays under 10 MB by telling stories only until it reaches about
// maxBytes. The other sizes are generous guesses at the markup of each part.
const (
	maxBytes     = 9_000_000
	maxCharts    = 24
	bytesPerCell = 2000
	bytesPerLine = 100
)

// detail is all that the page says of one cell.
type detail struct {
	*results.Cell
	ID       string
	Verdicts []verdict
	// Broke and Worst are the property that speaks for the cell, and its verdict.
	Broke checker.Property
	Worst *results.Property
	// Told is false if the cell has no story, or the page had no room for it.
	Told     bool
	Timeline template.HTML
	Windows  []window
}

type verdict struct {
	Property checker.Property
	Verdict  checker.Verdict
	Grounds  string
}

// window is the data of porcupine's view of a violation.
type window struct {
	Property checker.Property
	Data     template.JS
}

func (v *view) describeCells() {
	cells := digest.Cells(v.Results)
	room := maxBytes - bytesPerCell*len(cells)
	for _, svg := range v.Charts {
		room -= len(svg)
	}
	for i, c := range cells {
		property, worst := c.Worst()
		d := &detail{Cell: c, ID: "cell-" + strconv.Itoa(i+1), Broke: property, Worst: worst}
		for _, property := range checker.Properties {
			d.Verdicts = append(d.Verdicts, verdict{property, c.Properties.Of(property).Verdict, digest.Grounds(c, property)})
		}
		if c.Story != nil && room > 0 {
			room -= d.tell(&v.Porcupine)
		}
		v.Details = append(v.Details, d)
	}
}

// tell adds the story's pictures, and returns about how many bytes the story takes.
func (d *detail) tell(p *porcupine) (size int) {
	d.Told = true
	if timeline := chart.Timeline(d.Cell); timeline != nil {
		d.Timeline = inline(timeline)
	}
	for _, property := range checker.ByImportance {
		if witness := d.Properties.Of(property).Witness; witness != nil && witness.Window != nil {
			if data := p.draw(witness.Window); data != "" {
				d.Windows, size = append(d.Windows, window{property, data}), size+len(data)
			}
		}
	}
	for _, line := range d.Story.Lines {
		size += bytesPerLine + len(line.Text)
	}
	return size + len(d.Timeline)
}

// porcupine holds the page of porcupine's viewer, which is the same for every
// window but for the data that goes between Head and Tail.
type porcupine struct{ Head, Tail string }

// draw returns a window's data as JSON that is safe inside a script, or "" if
// the window is none that the checker would make.
func (p *porcupine) draw(w *checker.Window) template.JS {
	const declaration = "const data = "
	var page strings.Builder
	if !quickToCheck(w) || visualize(&page, w) != nil {
		return ""
	}
	head, rest, _ := strings.Cut(page.String(), declaration)
	data, tail, _ := strings.Cut(rest, "\n")
	p.Head, p.Tail = head+declaration, "\n"+tail
	return template.JS(data)
}

// visualize writes porcupine's interactive page for a window. The page puts the
// descriptions of states into its HTML as they are, so they are escaped here.
func visualize(page *strings.Builder, w *checker.Window) error {
	model, operations, err := w.Porcupine()
	if err != nil {
		return err
	}
	describe := model.DescribeState
	model.DescribeState = func(state any) string { return html.EscapeString(describe(state)) }
	_, info := viewer.CheckOperationsVerbose(model, operations, 0)
	return viewer.Visualize(model, info, page)
}

// quickToCheck keeps an edited window from sending porcupine on a search of
// exponential length. The checker's windows are short, or else in numbered turns.
func quickToCheck(w *checker.Window) bool {
	if len(w.Operations) <= 10 {
		return true
	}
	turns := map[int]bool{}
	for _, op := range w.Operations {
		if turns[op.Turn] || op.Action == "lock" || op.Action == "unlock" {
			return false
		}
		turns[op.Turn] = true
	}
	return true
}
