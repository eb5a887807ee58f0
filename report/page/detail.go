package page

import (
	"html"
	"html/template"
	"strconv"
	"strings"

	viewer "github.com/anishathalye/porcupine"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/results"
)

// A page stays under 10 MB by telling stories only until it reaches about
// maxBytes. The other sizes are generous guesses at the markup of each part.
const (
	maxBytes     = 9_000_000
	maxCharts    = 24
	bytesPerCell = 1900
	bytesPerLine = 100
)

// detail is a cell's account, with its pictures.
type detail struct {
	*document.Account
	ID string
	// Told is false if the cell has no story, or the page had no room for it.
	Told     bool
	Timeline *picture
	Windows  []window
}

// window is the data of porcupine's view of a violation.
type window struct {
	Property checker.Property
	Data     template.JS
}

func (v *view) newDetail(a *document.Account) *detail {
	d := &detail{Account: a, ID: v.idOf(a.Cell)}
	if a.Story != nil && v.room > 0 {
		v.room -= d.tell(&v.Porcupine)
	}
	return d
}

// idOf names a cell in links: "watchdog/long-pause". A link therefore finds
// the same cell in a report that has more cells, or fewer.
func (v *view) idOf(c *results.Cell) string {
	id := outdir.SafeName(c.Strategy) + "/" + outdir.SafeName(c.Scenario)
	for _, param := range c.Params {
		id += "/" + outdir.SafeName(param.Field) + "=" + outdir.SafeName(param.Value)
	}
	// A search may have several bugs of one cell.
	if v.named[id]++; v.named[id] > 1 {
		id += "/" + strconv.Itoa(v.named[id])
	}
	return id
}

// tell adds the story's pictures, and returns about how many bytes the story takes.
func (d *detail) tell(p *porcupine) (size int) {
	d.Told = true
	if timeline := chart.Timeline(d.Cell); timeline != nil {
		d.Timeline = inline(timeline)
		size += len(d.Timeline.SVG)
	}
	for _, property := range checker.ByImportance {
		// A witness from another run would not fit the story.
		if verdict := d.Properties.Of(property); verdict.Witness != nil && verdict.Witness.Window != nil && verdict.Seed == d.Story.Seed {
			if data := p.draw(verdict.Witness.Window); data != "" {
				d.Windows, size = append(d.Windows, window{property, data}), size+len(data)
			}
		}
	}
	for _, line := range d.Story.Lines {
		size += bytesPerLine + len(line.Text)
	}
	return size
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
	p.Head, p.Tail = head+declaration, ";\n"+strings.Replace(tail, "render(data)", frameScript, 1)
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
