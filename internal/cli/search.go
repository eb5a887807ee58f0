package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
)

func (a *app) searchCommand() *cobra.Command {
	var (
		what   selection
		shard  shardFlag
		out    output
		gate   gate
		budget int
		first  bool
	)
	cmd := &cobra.Command{
		Use:   "search",
		Short: "Put every fault in every place, and report where a strategy fails its duties",
		Long: `On small simulated workloads, try one fault at each distinct state, then two, then random mixes,
until the budget ends. Each distinct bug is shrunk, told as a story and saved as a scenario file.
The exit code is 1 if any is found.`,
		Example: `  lockbench search --strategy watchdog-naive
  lockbench search --strategy token-lua --budget 1000000 --shard 1/8`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := what.chosenStrategies(a.registry)
			if err != nil {
				return err
			} else if budget < search.MinBudget || budget > search.MaxBudget {
				return fmt.Errorf("--budget must be from %d to %d runs, not %d", search.MinBudget, search.MaxBudget, budget)
			}
			if err := gate.prepare(shard.Shard); err != nil {
				return err
			}
			if err := out.prepare("search", gate.inputs()...); err != nil {
				return err
			}
			pool := sim.NewPool(sim.Program{})
			defer pool.Close()
			s := &search.Search{Strategies: chosen, Seed: what.seed, Budget: budget, First: first, Shard: shard.Shard, Replay: suite.CommandLine(programName())}
			bar := a.progress(s.Size())
			s.Progress = bar.step
			r, err := s.Run(cmd.Context(), pool)
			bar.clear()
			if err != nil {
				out.saveUnfinished(r)
				return noAnswer(err)
			}
			return gate.conclude(r, out.deliver)
		},
	}
	what.registerStrategy(cmd, a, a.extra)
	cmd.Flags().IntVar(&budget, "budget", search.DefaultBudget, "the most `runs` for each strategy, over all shards")
	cmd.Flags().BoolVar(&first, "first", false, "stop at a strategy's first bug")
	shard.register(cmd)
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}
