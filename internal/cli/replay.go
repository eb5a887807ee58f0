package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/results"
)

func (a *app) replayCommand() *cobra.Command {
	var (
		what        selection
		where       engineFlags
		out         output
		gate        gate
		historyFile string
	)
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Make one run again, and tell it as a story with a timeline",
		Long: `Make the run of one seed again, and tell the part around its violation. On the simulator the
same seed always gives the same run. With several strategies, each gets the same scenario, and
their timelines are stacked on one axis of time.`,
		Example: `  lockbench replay --strategy token-lua --scenario long-pause --seed 7
  lockbench replay --strategy set-nx-ex,token-lua,watchdog,fenced --scenario tutorial
  lockbench replay --strategy setnx --scenario crash --history crash.jsonl`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := what.matrix("replay", a.registry)
			switch {
			case err != nil:
				return err
			case len(m.Variants) > 1:
				return errors.New("replay takes one scenario")
			case historyFile != "" && len(m.Strategies) > 1:
				return errors.New("--history saves one run: choose one strategy")
			}
			relativeSources(m.Variants)
			var kept *history.History
			if m.Tell = engine.TellAlways; historyFile != "" {
				m.Keep = func(h *history.History) { kept = h }
			}
			if err := out.prepare(m.Command, m.Variants[0].Source); err != nil {
				return err
			}
			if historyFile != "" {
				if err := out.use(func(dir *outdir.Dir) error { return dir.Check(historyFile) }); err != nil {
					return fmt.Errorf("--history: %w", err)
				}
			}
			r, err := a.runMatrix(cmd.Context(), m, &where, &output{})
			if err != nil {
				return err
			}
			return gate.conclude(r, func(r *results.Results) error {
				err := out.deliver(r)
				if kept != nil {
					return errors.Join(err, noAnswer(out.saveFile("the history", historyFile, kept.Write)))
				} else if historyFile != "" {
					a.note("The run left no history, so %s was not written.", historyFile)
				}
				return err
			})
		},
	}
	what.registerStrategy(cmd, a, nil)
	what.registerScenario(cmd, nil)
	where.register(cmd)
	out.register(cmd, a, defaultOut)
	cmd.Flags().StringVar(&historyFile, "history", "", "save the run's history in this `file`, as JSON Lines")
	return cmd
}
