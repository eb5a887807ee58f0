package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/results"
)

const defaultOut = "lockbench-out"

// output holds the flags that say where results go.
type output struct {
	app *app
	cmd *cobra.Command
	// folder is empty when no files are wanted.
	folder                string
	formatName, chartSize string
	chartFormats          []string

	format  report.Format
	options report.Options
}

func (o *output) register(cmd *cobra.Command, a *app, folder string) {
	o.app, o.cmd = a, cmd
	o.options.ResultsFile, _ = report.Names(cmd.Name())
	cmd.Flags().StringVar(&o.formatName, "format", "table", "the `format` of standard output: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringVar(&o.folder, "out", folder, "the `folder` for results, charts and the report; empty for no files")
	cmd.Flags().StringSliceVar(&o.chartFormats, "chart-format", nil, "the charts' `formats`: svg, png, pdf (default svg, and a png of the matrix)")
	cmd.Flags().StringVar(&o.chartSize, "chart-size", "1920x1080", "the charts' `size` in pixels, or as 16x9cm or 7x4in")
	complete(cmd, "format", report.Formats())
	complete(cmd, "chart-format", chart.Formats)
	_ = cmd.MarkFlagDirname("out")
}

// prepare finds a bad format or folder before any work is done, for the results of
// a command. inputs are the paths of the files that have been read.
func (o *output) prepare(command string, inputs ...string) (err error) {
	if o.format, err = report.FormatNamed(o.formatName); err != nil {
		return err
	} else if o.formatName == "table" {
		o.format = forThisShell(o.format)
	}
	o.options.Inputs = inputs
	if err := o.chooseCharts(); err != nil || o.folder == "" {
		return err
	}
	err = o.use(func(dir *outdir.Dir) error {
		if o.options.ResultsFile != "" {
			if err := dir.Check(dir.Path(o.options.ResultsFile)); err != nil {
				return err
			}
		}
		_, page := report.Names(command)
		return dir.Check(dir.Path(page))
	})
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// use has the folder to itself for the length of some work.
func (o *output) use(work func(*outdir.Dir) error) error {
	dir, err := outdir.Open(o.folder, o.options.Inputs...)
	if err != nil {
		return err
	}
	return errors.Join(work(dir), dir.Close())
}

func (o *output) chooseCharts() (err error) {
	for _, name := range o.chartFormats {
		format := chart.Format(strings.TrimSpace(name))
		if !slices.Contains(chart.Formats, format) {
			return fmt.Errorf("--chart-format: %w", words.Unknown("format", name, chart.Formats))
		}
		o.options.Formats = append(o.options.Formats, format)
	}
	if o.options.Size, err = chart.ParseSize(o.chartSize); err != nil {
		return fmt.Errorf("--chart-size: %w", err)
	}
	return nil
}

// deliver saves results with their report, and prints them. Each is tried even if
// the other fails, so that the work is not lost.
func (o *output) deliver(r *results.Results) (err error) {
	var saved report.Saved
	if o.folder != "" {
		saved, err = report.Save(o.cmd.Context(), o.folder, r, o.options)
	}
	if printErr := o.format(o.app.stdout, r); printErr != nil {
		err = errors.Join(err, fmt.Errorf("cannot print the results: %w", printErr))
	}
	o.tell(saved.Notes)
	if len(saved.Paths) > 0 {
		o.app.note("Wrote %s.", words.List("and", saved.Paths...))
	}
	if len(saved.Counterexamples) > 0 {
		o.app.note("Saved each counter-example as a scenario:")
	}
	for _, c := range saved.Counterexamples {
		o.app.note("  %s", suite.CommandLine(invocation())(c.Strategy, &suite.Variant{Source: c.Path}, r.Seed))
	}
	return noAnswer(err)
}

func (o *output) tell(notes []string) {
	for _, note := range notes {
		o.app.note("%s", note)
	}
}

// saveFile writes one file that is not part of the report, and says what went where.
func (o *output) saveFile(what, path string, write func(io.Writer) error) error {
	return o.use(func(dir *outdir.Dir) error {
		path, err := dir.WriteFile(path, write)
		if o.tell(dir.Notes()); err == nil {
			o.app.note("Saved %s in %s.", what, path)
		}
		return err
	})
}

// unfinishedName is the file for interrupted results. They do not take the place
// of earlier results, which may be whole.
func (o *output) unfinishedName(command string) string {
	name, _ := report.Names(command)
	if _, err := os.Lstat(filepath.Join(o.folder, name)); err == nil {
		return strings.TrimSuffix(name, ".json") + "-interrupted.json"
	}
	return name
}

// saveUnfinished keeps the finished cells of interrupted work.
func (o *output) saveUnfinished(r *results.Results) {
	if o.folder == "" || len(r.Cells) == 0 {
		return
	}
	if err := o.saveFile("the finished cells", filepath.Join(o.folder, o.unfinishedName(r.Command)), r.Write); err != nil {
		o.app.note("lockbench: %v", err)
	}
}
