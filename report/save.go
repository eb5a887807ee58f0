package report

import (
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/results"
)

// ChartsFolder is where Save puts charts.
const ChartsFolder = "charts"

// Pictures says how charts are drawn.
type Pictures struct {
	// Formats is empty for the default: SVG, and a PNG too of the verdict matrix.
	Formats []chart.Format
	Size    chart.Size
}

// Save writes the charts of results, each with its data as CSV.
func Save(dir *outdir.Dir, r *results.Results, pictures Pictures) ([]string, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range chart.Overview(r) {
		name := ChartsFolder + "/" + c.Name
		for _, format := range pictures.formatsOf(c) {
			group.Go(func() error {
				return dir.Write(name+"."+string(format), func(w io.Writer) error { return c.Write(w, format, pictures.Size) })
			})
		}
		group.Go(func() error { return dir.Write(name+".csv", c.WriteCSV) })
	}
	return []string{dir.Path(ChartsFolder)}, group.Wait()
}

func (p Pictures) formatsOf(c *chart.Chart) []chart.Format {
	switch {
	case len(p.Formats) > 0:
		return slices.Compact(slices.Sorted(slices.Values(p.Formats)))
	case c.Name == chart.MatrixName:
		return []chart.Format{chart.PNG, chart.SVG}
	}
	return []chart.Format{chart.SVG}
}
