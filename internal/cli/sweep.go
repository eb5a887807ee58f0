package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
		Short: "Vary one or two parameters, and recommend a TTL",
		Long: `Run each strategy at every value of a scenario's field, or at every pair of values of two.
Without --scenario, the TTL is tried against a pause at the worst moment (worst-pause) and against
a crash, and a TTL is recommended with its price: the stall after a crash. Give your own times with
--set work=3s --set pause=8s. wait is tried under overload, and other fields under long-pause.`,
		Example: `  lockbench sweep --vary ttl=5s,10s,15s,20s,30s --set work=3s --set pause=8s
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
			relativeSources(m.Variants)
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
	settings, err := what.parsedSettings()
	if err != nil {
		return nil, err
	}
	if !scenarioChosen {
		what.scenarios = sweepScenarios(axes, settings)
	}
	sources, err := expand("scenario", what.scenarios, workload.Builtin)
	if err != nil {
		return nil, err
	}
	return suite.Sweep(sources, settings, axes)
}

// sweepScenarios chooses the scenarios in which the varied fields matter most.
func sweepScenarios(axes []results.Axis, settings []workload.Setting) []string {
	all := slices.Clone(settings)
	for _, axis := range axes {
		all = append(all, workload.Setting{Field: axis.Field, Value: strings.Join(axis.Values, ",")})
	}
	varies := func(field string) bool {
		return slices.ContainsFunc(axes, func(a results.Axis) bool { return a.Field == field })
	}
	pause := "long-pause"
	_, grows := suite.GrowsWithTTL(all)
	ownFaults := slices.ContainsFunc(all, func(s workload.Setting) bool { return s.Field == "faults" })
	if (varies("ttl") || varies("pause") || varies("work")) && !grows && !ownFaults {
		pause = results.WorstPause
	}
	switch {
	case len(axes) > 1 && !varies("ttl"):
		return []string{pause}
	case len(axes) == 1 && varies("wait"):
		return []string{"overload"}
	}
	return []string{pause, "crash"}
}
