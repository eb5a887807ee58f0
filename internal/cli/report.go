package cli

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		out  output
		gate gate
	)
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Render saved results again, merging shards",
		Long: `Print saved results and draw their report again, without running anything. Several files
must be all the shards of one command, and give what that command would have given unsharded.`,
		Example: `  lockbench report lockbench-out/results.json --format markdown
  lockbench report shard-*/results.json --baseline baseline.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("report takes the path of a results file, or those of all its shards")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			parts := make([]results.Part, len(args))
			for i, path := range args {
				parts[i].File = path
				if parts[i].Results, err = readResults(path); err != nil {
					return err
				}
			}
			r, err := results.Merge(parts)
			if err != nil {
				return err
			}
			if err := gate.prepare(r.Shard); err != nil {
				return err
			}
			out.options.ResultsFile = out.copyName(r, args)
			if err := out.prepare(r.Command, append(gate.inputs(), args...)...); err != nil {
				return err
			}
			if r.Gate != nil && parts[0].Shard != nil {
				// A shard's requirements were judged on its own runs alone.
				r.Gate = (&results.Demands{Require: r.Gate.Required}).Judge(r)
			}
			return gate.conclude(r, out.deliver)
		},
	}
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}

// copyName is the file in the output folder for the results that report has read.
// It is empty if the one input is in that folder already.
func (o *output) copyName(r *results.Results, inputs []string) string {
	name, _ := report.Names(r.Command)
	switch {
	case len(inputs) == 1 && outdir.SameFile(filepath.Dir(inputs[0]), o.folder):
		return ""
	case r.Interrupted:
		return o.unfinishedName(r.Command)
	case len(inputs) > 1 && slices.ContainsFunc(inputs, func(path string) bool { return outdir.SameFile(path, filepath.Join(o.folder, name)) }):
		return "results-merged.json"
	}
	return name
}
