package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/bench"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// benchStrategies has one of each design, and the control.
var benchStrategies = []string{"none", "token-lua", "redisson", "redsync", "fenced", "optimistic", "atomic"}

const (
	// A run's whole history is kept in memory.
	maxBenchRun  = time.Minute
	maxBenchRuns = 1_000
	maxDelay     = time.Second
	// runOverhead is roughly what it takes to start, probe and check one run.
	runOverhead = 80 * time.Millisecond
)

// benchFlags say what to measure, and for how long.
type benchFlags struct {
	selection
	live       liveFlags
	engine     string
	contention []int
	rate       string
	plan       bench.Plan
}

func (a *app) benchCommand() *cobra.Command {
	var (
		b    benchFlags
		out  output
		gate gate
	)
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure throughput and latency on real Redis, as contention grows",
		Long: `Run each strategy on real servers with more and more workers, and print medians with their 95%
intervals. Every run is also checked, and a strategy that oversold is marked beside its speed.
The default scenario has no faults, no work under the lock, and no end of stock.`,
		Example: `  lockbench bench
  lockbench bench --strategy token-lua,redisson --contention 12 --set work=1ms --duration 2s
  lockbench bench --strategy token-lua,redsync --rate 500 --delay 1ms
  lockbench bench --format benchstat > new.txt`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := b.prepare(a)
			if err != nil {
				return err
			}
			if err := gate.prepare(nil); err != nil {
				return err
			}
			if err := out.prepare("bench", gate.inputs()...); err != nil {
				return err
			}
			r, err := a.runBench(cmd.Context(), &b.plan, options, &out)
			if err != nil {
				return noAnswer(err)
			}
			return gate.conclude(r, out.deliver)
		},
	}
	b.register(cmd, a)
	out.register(cmd, a, defaultOut)
	gate.register(cmd)
	return cmd
}

func (b *benchFlags) register(cmd *cobra.Command, a *app) {
	b.registerStrategy(cmd, a, slices.Concat(benchStrategies, a.extra))
	b.registerScenario(cmd, []string{bench.DefaultScenario})
	b.live.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&b.engine, "engine", engine.Live, "the `engine`: only live can measure speed")
	flags.IntSliceVar(&b.contention, "contention", nil, "the `numbers` of workers that compete, on all servers together (default 1,3,12,48)")
	flags.IntVar(&b.plan.Runs, "runs", results.MinRuns, "the runs in each cell, interleaved with the other cells'")
	flags.DurationVar(&b.plan.Duration, "duration", 0, "the `time` for which each run is measured (default from 100ms to 1.5s, by the number of workers)")
	flags.DurationVar(&b.plan.Warmup, "warmup", 50*time.Millisecond, "the `time` for which each run goes on before that")
	flags.StringVar(&b.rate, "rate", "", "a fixed `number` of arrivals a second, each timed from its scheduled start")
	flags.DurationVar(&b.plan.Delay, "delay", 0, "the `time` to add to each round trip to Redis")
}

// prepare completes the plan.
func (b *benchFlags) prepare(a *app) (options live.Options, err error) {
	p := &b.plan
	switch {
	case b.engine != engine.Live:
		return options, errors.New(`bench runs only on the live engine, since simulated time says nothing of speed: "run" counts round trips on sim`)
	case p.Runs < 1 || p.Runs > maxBenchRuns:
		return options, fmt.Errorf("--runs must be from 1 to %d, not %d", maxBenchRuns, p.Runs)
	case b.flags.Changed("duration") && (p.Duration < time.Millisecond || p.Duration > maxBenchRun):
		return options, fmt.Errorf("--duration must be from 1ms to %s, not %s", maxBenchRun, p.Duration)
	case p.Warmup < 0 || p.Warmup > maxBenchRun:
		return options, fmt.Errorf("--warmup must be from 0s to %s, not %s", maxBenchRun, p.Warmup)
	case p.Delay < 0 || p.Delay > maxDelay:
		return options, fmt.Errorf("--delay must be from 0s to %s, not %s", maxDelay, p.Delay)
	}
	if p.Strategies, err = b.chosenStrategies(a.registry); err != nil {
		return options, err
	}
	if p.Levels, err = b.levels(); err != nil {
		return options, err
	}
	var scenarios []workload.Scenario
	for _, level := range p.Levels {
		scenarios = append(scenarios, level.Scenario)
	}
	if options, err = b.live.options(a.registry, scenarios...); err != nil {
		return options, err
	}
	options.Delay, options.Slots = p.Delay, 1
	p.Seed, p.Replay = b.seed, b.replayer()
	return options, p.Check()
}

func (b *benchFlags) levels() ([]bench.Level, error) {
	if b.rate != "" {
		b.settings = append(b.settings, "rate="+b.rate)
	}
	settings, err := b.parsedSettings()
	if err != nil {
		return nil, err
	}
	sources, err := expand("scenario", b.scenarios, workload.Builtin)
	if err != nil {
		return nil, err
	}
	return bench.Levels(sources, settings, b.contention)
}

// replayer words the benchmark of one run of one cell, with the flags that a replay would have.
func (b *benchFlags) replayer() suite.Replayer {
	program, replay := programName(), b.live.replayer()
	return func(strategy string, v *suite.Variant, seed int64) string {
		line := program + " bench" + strings.TrimPrefix(replay(strategy, v, seed), program+" replay") + " --runs 1"
		for _, name := range []string{"duration", "warmup", "delay"} {
			if flag := b.flags.Lookup(name); flag.Changed {
				line += " --" + name + " " + flag.Value.String()
			}
		}
		return line
	}
}

func (a *app) runBench(ctx context.Context, p *bench.Plan, options live.Options, out *output) (*results.Results, error) {
	eng, err := live.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer eng.Close()
	if estimate := p.Length() + time.Duration(p.Size())*runOverhead; estimate >= longJob {
		a.note("Estimated time: %s for %s. Keep the machine idle.", roughly(estimate), words.Count(p.Size(), "run"))
	}
	bar := a.progress(p.Size())
	p.Progress = bar.step
	r, err := p.Run(ctx, eng)
	bar.finish(r)
	if eng.Describe(r); err != nil {
		out.saveUnfinished(r)
	}
	return r, err
}
