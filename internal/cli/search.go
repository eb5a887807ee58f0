package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/results"
)

func (a *app) searchCommand() *cobra.Command {
	var (
		what   selection
		where  engineFlags
		shard  shardFlag
		out    output
		gate   gate
		budget int
		first  bool
	)
	cmd := &cobra.Command{
		Use:   "search",
		Short: "Put every fault in every place, and report where a strategy fails its duties",
		Long: `On small workloads, try one fault at each distinct state, then two, then random mixes, until the
budget ends. Each distinct bug is shrunk, told as a story and saved as a scenario file. The exit
code is 1 if any is found.

With --engine live or --exec, the search runs in real time on real Redis. A find then counts only
once it has come back on real processes, under real signals.`,
		Example: `  lockbench search --strategy watchdog-naive
  lockbench search --strategy token-lua --budget 1000000 --shard 1/8
  lockbench search --exec "mine=python3 lock.py"`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if where.name == engine.Live && !cmd.Flags().Changed("budget") {
				budget = search.RealTimeBudget
			}
			chosen, err := what.chosenStrategies(a.registry)
			if err != nil {
				return err
			} else if budget < search.MinBudget || budget > search.MaxBudget {
				return fmt.Errorf("--budget must be from %d to %d runs, not %d", search.MinBudget, search.MaxBudget, budget)
			} else if where.live.postgres != "" {
				return errors.New("a search keeps its stock in Redis: leave out --postgres")
			} else if where.name == engine.Live && shard.Shard != nil {
				return errors.New("--shard needs the simulator, whose runs repeat exactly: in real time, give each machine its own --seed")
			}
			if err := gate.prepare(shard.Shard); err != nil {
				return err
			}
			if err := out.prepare("search", gate.inputs()...); err != nil {
				return err
			}
			s := &search.Search{Strategies: chosen, Seed: what.seed, Budget: budget, First: first, Shard: shard.Shard}
			var r *results.Results
			if where.name == engine.Live {
				r, err = a.searchLive(cmd.Context(), s, &where.live)
			} else {
				s.Replay = suite.CommandLine(programName())
				r, err = a.searchOn(cmd.Context(), s, sim.NewPool(sim.Program{}))
			}
			if err != nil {
				if r != nil {
					out.saveUnfinished(r)
				}
				return err
			}
			return gate.conclude(r, out.deliver)
		},
	}
	what.registerStrategy(cmd, a, a.extra)
	cmd.Flags().IntVar(&budget, "budget", search.DefaultBudget, "the most `runs` for each strategy, over all shards; on live the default is "+strconv.Itoa(search.RealTimeBudget))
	cmd.Flags().BoolVar(&first, "first", false, "stop at a strategy's first bug")
	where.register(cmd)
	cmd.Flags().Lookup("parallel").Usage = "on live, the most `runs` at once (default: as many as the machine keeps up with)"
	cmd.Flags().Lookup("postgres").Hidden = true
	shard.register(cmd)
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}

func (a *app) searchOn(ctx context.Context, s *search.Search, eng engine.Engine) (*results.Results, error) {
	defer eng.Close()
	bar := a.progress(s.Size())
	defer bar.clear()
	s.Progress, s.Note = bar.step, bar.note
	r, err := s.Run(ctx, eng)
	return r, noAnswer(err)
}

func (a *app) searchLive(ctx context.Context, s *search.Search, flags *liveFlags) (*results.Results, error) {
	options, err := flags.options(a.registry, search.RealTimeWorkload())
	if err != nil {
		return nil, err
	}
	eng, err := live.Open(ctx, options)
	if err != nil {
		return nil, noAnswer(err)
	}
	defer eng.Close()
	for i := range s.Strategies {
		if s.Strategies[i], err = eng.Strategy(ctx, s.Strategies[i].Name); err != nil {
			return nil, noAnswer(fmt.Errorf("%s: %w", s.Strategies[i].Name, err))
		} else if !eng.SharesProcesses(s.Strategies[i].Name) {
			a.note("The adapter of %s speaks version 1 of the protocol, so every run starts its own processes. Version 2 is searched many times faster.", s.Strategies[i].Name)
		}
	}
	s.Confirm, s.Replay = eng, flags.replayer()
	r, err := a.searchOn(ctx, s, eng.Warm(flags.parallel))
	eng.Describe(r)
	return r, err
}
