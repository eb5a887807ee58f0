package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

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
			out.resultsName = copyName(r, args, out.out)
			planned := slices.DeleteFunc([]string{out.resultsName, report.PageName(r.Command)}, func(name string) bool { return name == "" })
			if err := errors.Join(gate.prepare(r.Shard), out.prepare(planned...)); err != nil {
				return err
			}
			if r.Gate == nil || len(gate.demands.Require) > 0 || gate.demands.Baseline != nil {
				return gate.conclude(r, out.deliverWithFinds)
			}
			// With no new demands, the saved ones stand. A shard's were judged on its own runs alone.
			saved := r.Gate
			if parts[0].Shard != nil {
				saved = (&results.Demands{Require: saved.Required}).Judge(r)
			}
			return gate.conclude(r, func(r *results.Results) error {
				r.Gate = saved
				return out.deliver(r)
			})
		},
	}
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}

// copyName is the file in the output folder for the results that report has read.
// It is never one of the inputs, and is empty if the one input is already there.
func copyName(r *results.Results, inputs []string, folder string) string {
	name := resultsFile
	if r.Command == "replay" {
		name = replayFile
	}
	there, err := os.Stat(filepath.Join(folder, name))
	isInput := err == nil && slices.ContainsFunc(inputs, func(path string) bool {
		input, err := os.Stat(path)
		return err == nil && os.SameFile(input, there)
	})
	switch {
	case !isInput:
		return name
	case len(inputs) == 1:
		return ""
	}
	return "results-merged.json"
}
