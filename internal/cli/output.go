package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/results"
)

const (
	defaultOut  = "lockbench-out"
	resultsFile = "results.json"
	// A replay has a file of its own, so that it can share a folder with the run that it looks into.
	replayFile = "replay.json"
)

// output holds the flags that say where results go.
type output struct {
	app             *app
	cmd             *cobra.Command
	formatName, out string
	chartFormats    []string
	chartSize       string

	format   report.Format
	pictures report.Pictures
	// resultsName is the file that deliver saves results in. It is empty when they are there already.
	resultsName string
	// dir is nil when no files are wanted.
	dir *outdir.Dir
}

func (o *output) register(cmd *cobra.Command, a *app, out string) {
	o.app, o.cmd, o.resultsName = a, cmd, resultsFile
	cmd.Flags().StringVar(&o.formatName, "format", "table", "the `format` of standard output: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringVar(&o.out, "out", out, "the `folder` for results, charts and the report; empty for no files")
	cmd.Flags().StringSliceVar(&o.chartFormats, "chart-format", nil, "the charts' `formats`: svg, png, pdf (default svg, and a png of the matrix)")
	cmd.Flags().StringVar(&o.chartSize, "chart-size", "1920x1080", "the charts' `size` in pixels, or as 16x9cm or 7x4in")
	complete(cmd, "format", report.Formats())
	complete(cmd, "chart-format", []string{"svg", "png", "pdf"})
	_ = cmd.MarkFlagDirname("out")
}

// prepare finds a bad format or folder before any work is done.
func (o *output) prepare(planned ...string) (err error) {
	if o.format, err = report.FormatNamed(o.formatName); err != nil {
		return err
	}
	if err := o.choosePictures(); err != nil || o.out == "" {
		return err
	}
	if slices.Contains(planned, resultsFile) {
		planned = append(planned, report.PageName(""))
	}
	if o.dir, err = outdir.Open(o.out, planned...); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

func (o *output) choosePictures() (err error) {
	for _, name := range o.chartFormats {
		format := chart.Format(strings.TrimSpace(name))
		if !slices.Contains(chart.Formats, format) {
			return fmt.Errorf("--chart-format: %w", words.Unknown("format", name, chart.Formats))
		}
		o.pictures.Formats = append(o.pictures.Formats, format)
	}
	if o.pictures.Size, err = chart.ParseSize(o.chartSize); err != nil {
		return fmt.Errorf("--chart-size: %w", err)
	}
	return nil
}

// deliver saves results, prints them, and draws their report. Each is tried even
// if another fails, so that the work is not lost.
func (o *output) deliver(r *results.Results) error {
	if o.dir == nil {
		return o.print(r)
	}
	var (
		wrote   []string
		saveErr error
	)
	if o.resultsName != "" {
		wrote, saveErr = []string{o.dir.Path(o.resultsName)}, o.dir.Write(o.resultsName, r.Write)
	}
	printErr := o.print(r)
	drawn, drawErr := report.Save(o.cmd.Context(), o.dir, r, o.pictures)
	if err := errors.Join(saveErr, printErr, drawErr); err != nil {
		return noAnswer(err)
	}
	o.app.note("Wrote %s.", words.List("and", append(wrote, drawn...)...))
	return nil
}

func (o *output) print(r *results.Results) error {
	if err := o.format(o.app.stdout, r); err != nil {
		return noAnswer(fmt.Errorf("cannot print the results: %w", err))
	}
	return nil
}

// saveUnfinished keeps the finished cells of interrupted work, but not in place
// of earlier results that may be whole.
func (o *output) saveUnfinished(r *results.Results) {
	if o.dir == nil || len(r.Cells) == 0 {
		return
	}
	name := resultsFile
	if o.dir.Has(name) {
		name = "results-interrupted.json"
	}
	if err := o.dir.Write(name, r.Write); err != nil {
		o.app.note("lockbench: %v", err)
	} else {
		o.app.note("Saved the finished cells in %s.", o.dir.Path(name))
	}
}
