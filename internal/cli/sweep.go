package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

func (a *app) sweepCommand() *cobra.Command {
	var (
		what  selection
		vary  []string
		flags matrixFlags
	)
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Vary one or two parameters, and show where the safe region ends",
		Long: `Run each strategy at every value of a scenario's field, or at every pair of values of two.
Without --scenario, one field is tried under long-pause and crash, which shows what a longer TTL
buys and what it costs; wait is tried under overload; and two fields under long-pause.`,
		Example: `  lockbench sweep --vary ttl=1s,5s,10s,20s,30s
  lockbench sweep --vary ttl=2s,5s,10s,20s --vary pause=1s,4s,8s,15s,30s
  lockbench sweep --vary wait=0,100ms,500ms,2s,forever`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			m := &suite.Matrix{Command: "sweep", Seed: what.seed}
			if m.Strategies, err = what.chosenStrategies(a.registry); err != nil {
				return err
			}
			if m.Variants, err = sweepVariants(what, vary, cmd.Flags().Changed("scenario")); err != nil {
				return err
			}
			if cells := len(m.Strategies) * len(m.Variants); cells > results.MaxCells {
				return fmt.Errorf("this sweep has %s cells, and the limit is %s", words.Number(cells), words.Number(results.MaxCells))
			}
			return flags.run(cmd.Context(), a, m)
		},
	}
	cmd.Flags().StringArrayVar(&vary, "vary", nil, "a scenario's `field=values` to try, such as ttl=1s,5s,10s; twice for a grid")
	what.registerStrategy(cmd, a, slices.Concat([]string{"token-lua", "watchdog", "fenced"}, a.extra))
	what.registerScenario(cmd, nil)
	flags.register(cmd, a)
	return cmd
}

func sweepVariants(what selection, vary []string, scenarioChosen bool) ([]suite.Variant, error) {
	if len(vary) < 1 || len(vary) > 2 {
		return nil, errors.New("sweep takes --vary once or twice, as in --vary ttl=1s,5s,10s")
	}
	axes := make([]results.Axis, len(vary))
	for i, text := range vary {
		var err error
		if axes[i], err = suite.ParseAxis(text); err != nil {
			return nil, fmt.Errorf("--vary: %w", err)
		}
	}
	if !scenarioChosen {
		what.scenarios = sweepScenarios(axes)
	}
	sources, err := expand("scenario", what.scenarios, workload.Builtin)
	if err != nil {
		return nil, err
	}
	settings, err := what.parsedSettings()
	if err != nil {
		return nil, err
	}
	return suite.Sweep(sources, settings, axes)
}

// sweepScenarios chooses the scenarios in which the varied fields matter most.
func sweepScenarios(axes []results.Axis) []string {
	switch {
	case len(axes) > 1:
		return []string{"long-pause"}
	case axes[0].Field == "wait":
		return []string{"overload"}
	}
	return []string{"long-pause", "crash"}
}
