package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
)

const (
	defaultOut  = "lockbench-out"
	resultsFile = "results.json"
)

// output holds the flags that say where results go.
type output struct {
	app             *app
	formatName, out string

	format report.Format
	// dir is nil when no files are wanted.
	dir *outdir.Dir
}

func (o *output) register(cmd *cobra.Command, a *app, out string) {
	o.app = a
	cmd.Flags().StringVar(&o.formatName, "format", "table", "the `format` of standard output: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringVar(&o.out, "out", out, "the `folder` for results, charts and the report; empty for no files")
	complete(cmd, "format", report.Formats())
	_ = cmd.MarkFlagDirname("out")
}

// prepare finds a bad format or folder before any work is done.
func (o *output) prepare(planned ...string) (err error) {
	if o.format, err = report.FormatNamed(o.formatName); err != nil || o.out == "" {
		return err
	}
	if o.dir, err = outdir.Open(o.out, planned...); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// deliver saves results with their report, and prints them. Each is tried even
// if the other fails, so that the work is not lost.
func (o *output) deliver(r *results.Results) error {
	var saveErr error
	if o.dir != nil {
		saveErr = o.dir.Write(resultsFile, r.Write)
	}
	if err := o.print(r); err != nil {
		return err
	}
	if o.dir != nil && saveErr == nil {
		o.app.note("Wrote %s.", o.dir.Path(resultsFile))
	}
	return noAnswer(saveErr)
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
