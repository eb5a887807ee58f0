package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/workload"
)

func (a *app) runCommand() *cobra.Command {
	var (
		what  selection
		flags matrixFlags
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Compare strategies under faults, and show which oversell",
		Long: `Run each strategy in each scenario on a range of seeds, print the verdicts, and write the
results and their report. Some strategies are flawed on purpose, so a broken verdict alone does
not fail the command: use --require or --baseline for that.`,
		Example: `  lockbench run
  lockbench run --strategy all --scenario all
  lockbench run --strategy token-lua,watchdog --scenario slow-work --set ttl=20s
  lockbench run --strategy fenced --scenario chaos --runs 1000 --require stock,progress
  lockbench run --engine live --time-scale 0.1 --runs 1`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := what.matrix("run", a.registry)
			if err != nil {
				return err
			}
			relativeSources(m.Variants)
			return flags.run(cmd.Context(), a, m)
		},
	}
	what.registerStrategy(cmd, a, slices.Concat(defaultStrategies, a.extra))
	what.registerScenario(cmd, workload.Core)
	flags.register(cmd, a)
	return cmd
}
