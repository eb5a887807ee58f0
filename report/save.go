package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

// The folders and prefixes of the files that Save writes.
const (
	chartsFolder          = "charts/"
	timelinesFolder       = chartsFolder + "timelines/"
	replayCharts          = chartsFolder + "timeline_"
	counterexamplesFolder = "counterexamples/"
)

// isReplay reports a command whose files have names of their own, so that it can
// share a folder with the run that it looks into.
func isReplay(command string) bool { return command == "replay" }

// Names returns the usual files for the results of a command and for their page.
func Names(command string) (resultsFile, page string) {
	if isReplay(command) {
		return "replay.json", "replay.html"
	}
	return "results.json", "index.html"
}

// Options say what Save writes. The zero value asks for the page and the usual charts.
type Options struct {
	// ResultsFile, if set, is the name under which the results themselves are saved.
	ResultsFile string
	// Inputs are the paths of files that must not be replaced, whoever made them.
	Inputs []string
	// Formats are those of the charts. The default is SVG, and a PNG too of the verdict matrix.
	Formats []chart.Format
	// Size is that of the charts. The default is chart.Slide.
	Size chart.Size
}

// Saved says what Save wrote.
type Saved struct {
	// Paths are the files that are worth opening first.
	Paths           []string
	Counterexamples []Counterexample
	// Notes tell of files that were kept from being replaced.
	Notes []string
}

// Counterexample is a scenario file that a search ended with.
type Counterexample struct{ Strategy, Path string }

// file is one that Save is about to write.
type file struct {
	name  string
	write func(io.Writer) error
}

// Save writes into a folder the page of results, their charts, each with its data
// as CSV, and their counter-examples. It removes the charts of the results that
// these replace. A file of the user's stays, and the new one gets a numbered name.
// After an error, Saved lists what had been written.
func Save(ctx context.Context, folder string, r *results.Results, options Options) (saved Saved, err error) {
	dir, err := outdir.Open(cmp.Or(folder, "."), options.Inputs...)
	if err != nil {
		return saved, err
	}
	defer func() { saved.Notes, err = dir.Notes(), errors.Join(err, dir.Close()) }()

	// The work itself is saved first, and even if ctx has ended. The rest can be drawn from it.
	if options.ResultsFile != "" {
		path, err := dir.Write(options.ResultsFile, r.Write)
		if err != nil {
			return saved, err
		}
		saved.Paths = append(saved.Paths, path)
	}
	d := document.New(r)
	scenarioFiles := map[string]string{}
	for _, c := range d.Counterexamples {
		path, err := dir.Write(counterexamplesFolder+c.Name+".yaml", func(w io.Writer) error {
			_, err := io.WriteString(w, c.YAML)
			return err
		})
		if err != nil {
			return saved, err
		}
		saved.Counterexamples = append(saved.Counterexamples, Counterexample{c.Strategy, path})
		scenarioFiles[c.Name] = counterexamplesFolder + filepath.Base(path)
	}

	_, pageName := Names(r.Command)
	timelines := timelinesFolder
	if isReplay(r.Command) {
		timelines = replayCharts
	}
	files := []file{{pageName, func(w io.Writer) error { return page.Folder{Counterexamples: scenarioFiles}.Write(w, r) }}}
	for _, c := range chart.Overview(r) {
		files = append(files, options.files(chartsFolder, c)...)
	}
	for _, t := range d.Timelines {
		if timeline := chart.Timeline(t.Cell); timeline != nil {
			timeline.Name += t.Suffix
			files = append(files, options.files(timelines, timeline)...)
		}
	}
	paths, err := writeAll(ctx, dir, files)
	if err == nil {
		saved.Paths = append(saved.Paths, paths[:min(2, len(paths))]...)
	}
	return saved, errors.Join(err, dir.Prune(func(name string) bool {
		return strings.HasPrefix(name, chartsFolder) && strings.HasPrefix(name, replayCharts) == isReplay(r.Command)
	}))
}

// files puts prefix before a chart's name.
func (o *Options) files(prefix string, c *chart.Chart) []file {
	formats := slices.Compact(slices.Sorted(slices.Values(o.Formats)))
	if len(formats) == 0 {
		if formats = []chart.Format{chart.SVG}; strings.HasPrefix(c.Name, chart.MatrixName) {
			formats = []chart.Format{chart.PNG, chart.SVG}
		}
	}
	var files []file
	for _, format := range formats {
		files = append(files, file{prefix + c.Name + "." + string(format), func(w io.Writer) error { return c.Write(w, format, cmp.Or(o.Size, chart.Slide)) }})
	}
	return append(files, file{prefix + c.Name + ".csv", c.WriteCSV})
}

// writeAll returns the path of each file.
func writeAll(ctx context.Context, dir *outdir.Dir, files []file) ([]string, error) {
	paths := make([]string, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				paths[i], err = dir.Write(f.name, f.write)
			}
			return err
		})
	}
	return paths, group.Wait()
}
