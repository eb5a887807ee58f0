package report

import (
	"context"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

const (
	chartsFolder = "charts/"
	// timelinesFolder holds the timelines of the latest results, and no others.
	timelinesFolder = chartsFolder + "timelines/"
)

// Pictures says how charts are drawn.
type Pictures struct {
	// Formats is empty for the default: SVG, and a PNG too of the verdict matrix.
	Formats []chart.Format
	Size    chart.Size
}

// PageName is the file that Save gives the page of a command. A replay has its
// own, so that it can share a folder with the run that it looks into.
func PageName(command string) string {
	if command == "replay" {
		return "replay.html"
	}
	return "index.html"
}

// file is one that Save is about to write.
type file struct {
	name  string
	write func(io.Writer) error
}

// Save writes the page of results, and their charts, each with its data as CSV.
// It returns the paths that are worth opening first.
func Save(ctx context.Context, dir *outdir.Dir, r *results.Results, pictures Pictures) ([]string, error) {
	files := []file{{PageName(r.Command), func(w io.Writer) error { return writePage(w, r) }}}
	for _, c := range chart.Overview(r) {
		files = append(files, pictures.files(chartsFolder, c)...)
	}
	// A sweep has a story at many points, and they differ little. Its page has them.
	if r.Command != "sweep" {
		folder := timelinesFolder
		if r.Command == "replay" {
			folder = chartsFolder + "timeline_"
		}
		for _, c := range digest.Cells(r) {
			if timeline := chart.Timeline(c); timeline != nil {
				files = append(files, pictures.files(folder, timeline)...)
			}
		}
	}
	if err := writeAll(ctx, dir, files, r.Command != "replay"); err != nil {
		return nil, err
	}
	paths := []string{dir.Path(files[0].name)}
	if len(files) > 1 {
		paths = append(paths, dir.Path(files[1].name))
	}
	return paths, nil
}

func writePage(w io.Writer, r *results.Results) error {
	var terminal strings.Builder
	if r.Command == "search" {
		_ = Table(&terminal, r) // Writing to a Builder cannot fail.
	}
	return page.Write(w, r, terminal.String())
}

// files puts prefix before a chart's name.
func (p Pictures) files(prefix string, c *chart.Chart) []file {
	formats := slices.Compact(slices.Sorted(slices.Values(p.Formats)))
	if len(formats) == 0 {
		if formats = []chart.Format{chart.SVG}; c.Name == chart.MatrixName {
			formats = []chart.Format{chart.PNG, chart.SVG}
		}
	}
	var files []file
	for _, format := range formats {
		files = append(files, file{prefix + c.Name + "." + string(format), func(w io.Writer) error { return c.Write(w, format, p.Size) }})
	}
	return append(files, file{prefix + c.Name + ".csv", c.WriteCSV})
}

// writeAll writes nothing if any name is taken by a file of the user's. With
// prune, it removes earlier timelines, which would show failures that may be gone.
func writeAll(ctx context.Context, dir *outdir.Dir, files []file, prune bool) error {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.name
	}
	if err := dir.Claim(names...); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return dir.Write(f.name, f.write)
		})
	}
	if err := group.Wait(); err != nil || !prune {
		return err
	}
	return dir.Prune(timelinesFolder, names)
}
