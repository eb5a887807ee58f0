package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

const (
	// liveRuns is the default of --runs where each run takes real time.
	liveRuns = 3
	// longJob is the estimate from which it is printed.
	longJob = 10 * time.Second
)

var engines = []string{engine.Sim, engine.Live}

// engineFlags choose where runs are made.
type engineFlags struct {
	name string
	live liveFlags
}

// register sets the command's PreRunE.
func (e *engineFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.name, "engine", engine.Sim, "the `engine`: sim, in virtual time, or live, on real Redis servers and processes")
	complete(cmd, "engine", engines)
	e.live.register(cmd)
	e.live.registerPace(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return e.resolve(cmd) }
}

// resolve lets the flags that name servers or adapters imply the live engine.
func (e *engineFlags) resolve(cmd *cobra.Command) error {
	flags := cmd.Flags()
	implyLive := []string{"redis", "redis-server", "postgres", "exec"}
	if !flags.Changed("engine") && slices.ContainsFunc(implyLive, flags.Changed) {
		e.name = engine.Live
	}
	switch e.name {
	case engine.Sim:
		for _, name := range append(implyLive, "time-scale", "parallel") {
			if flags.Changed(name) {
				return fmt.Errorf("--%s means nothing to the simulator: remove it, or use --engine live", name)
			}
		}
		return nil
	case engine.Live:
		if runs := flags.Lookup("runs"); runs != nil && !runs.Changed {
			return runs.Value.Set(strconv.Itoa(liveRuns))
		}
		return nil
	}
	return words.Unknown("engine", e.name, engines)
}

// serveIfChild never returns in a process that an engine started.
func (a *app) serveIfChild() {
	live.ServeIfChild(a.registry)
	sim.ServeIfChild(a.registry)
}

// runMatrix makes the matrix's runs. If they are cut short, it saves the finished cells.
func (a *app) runMatrix(ctx context.Context, m *suite.Matrix, where *engineFlags, out *output) (r *results.Results, err error) {
	if where.name == engine.Live {
		r, err = a.runLive(ctx, m, &where.live)
	} else if err = checkSimulated(m.Variants); err == nil {
		m.Replay = suite.CommandLine(programName())
		r, err = a.runOn(ctx, m, sim.NewPool(sim.Program{}))
	}
	if err != nil && r != nil {
		out.saveUnfinished(r)
	}
	return r, err
}

func checkSimulated(variants []suite.Variant) error {
	for _, v := range variants {
		if field := v.Scenario.NeedsLive(); field != "" {
			return fmt.Errorf("scenario %s has %q, which the simulator lacks: use --engine live", v.Scenario.Name, field)
		}
	}
	return nil
}

func (a *app) runOn(ctx context.Context, m *suite.Matrix, eng engine.Engine) (*results.Results, error) {
	defer eng.Close()
	bar := a.progress(m.Size())
	m.Progress = bar.step
	r, err := m.Run(ctx, eng)
	bar.finish(r)
	return r, noAnswer(err)
}

func (a *app) runLive(ctx context.Context, m *suite.Matrix, flags *liveFlags) (*results.Results, error) {
	scenarios := make([]workload.Scenario, len(m.Variants))
	for i, v := range m.Variants {
		scenarios[i] = v.Scenario
	}
	options, err := flags.options(a.registry, scenarios...)
	if err != nil {
		return nil, err
	}
	eng, err := live.Open(ctx, options)
	if err != nil {
		return nil, noAnswer(err)
	}
	if estimate := options.Estimate(scenarios, float64(m.Size())/float64(len(scenarios))); estimate >= longJob {
		hint := ""
		if options.TimeScale == 1 {
			hint = " --time-scale 0.1 would shorten the waits."
		}
		a.note("Estimated time: %s for %s in real time.%s", roughly(estimate), words.Count(m.Size(), "run"), hint)
	}
	m.Replay = flags.replayer()
	r, err := a.runOn(ctx, m, eng)
	eng.Describe(r)
	return r, err
}

// roughly words an estimate.
func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return "about " + words.Count(d.Round(5*time.Second)/time.Second, "second")
	case d < 90*time.Minute:
		return "about " + words.Count(d.Round(time.Minute)/time.Minute, "minute")
	}
	return "about " + words.Count(d.Round(time.Hour)/time.Hour, "hour")
}
