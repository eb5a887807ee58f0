package cli

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

func (a *app) listCommand() *cobra.Command {
	var format string
	names := slices.Concat(a.registry.WithSQL().Names(), workload.All)
	formats := []string{"table", "json"}
	cmd := &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the strategies and scenarios, or describe one",
		Long:  "List the strategies and scenarios. For a scenario's NAME, print its YAML: a start for one of your own.",
		Example: `  lockbench list
  lockbench list watchdog
  lockbench list long-pause > my-outage.yaml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(formats, format) {
				return words.Unknown("format", format, formats)
			} else if len(args) == 1 && !slices.Contains(names, args[0]) {
				return words.Unknown("strategy or scenario", args[0], names)
			}
			return noAnswer(a.list(args, format == "json"))
		},
	}
	cmd.Flags().StringVar(&format, "format", "table", "the `format` of standard output: table or json")
	complete(cmd, "format", formats)
	return cmd
}

// list prints the whole catalogue, or only what is named.
func (a *app) list(only []string, asJSON bool) error {
	variants, err := suite.LoadVariants(workload.All, nil)
	if err != nil {
		return err
	}
	all := suite.Describe("list", a.registry.WithSQL(), variants)
	if len(only) > 0 {
		all.Strategies = slices.DeleteFunc(all.Strategies, func(s results.Strategy) bool { return s.Name != only[0] })
		all.Scenarios = slices.DeleteFunc(all.Scenarios, func(s results.Scenario) bool { return s.Name != only[0] })
	}
	switch {
	case asJSON:
		return json.NewEncoder(a.stdout).Encode(struct {
			Strategies []results.Strategy `json:"strategies"`
			Scenarios  []results.Scenario `json:"scenarios"`
		}{all.Strategies, all.Scenarios})
	case len(only) == 0:
		return report.Catalogue(a.stdout, all.Strategies, all.Scenarios)
	case len(all.Strategies) > 0:
		strategy, _ := a.registry.WithSQL().Find(only[0])
		return report.Strategy(a.stdout, all.Strategies[0], strategy.Nodes)
	}
	source, _ := workload.Source(only[0])
	_, err = io.WriteString(a.stdout, source)
	return err
}
