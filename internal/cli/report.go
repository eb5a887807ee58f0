package cli

import (
	"errors"

	"github.com/spf13/cobra"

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
			if err := errors.Join(gate.prepare(nil), out.prepare(resultsFile)); err != nil {
				return err
			}
			return gate.conclude(r, out.deliver)
		},
	}
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}
