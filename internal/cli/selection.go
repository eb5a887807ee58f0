package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// defaultStrategies show both the common failures and their cures.
var defaultStrategies = []string{
	"none", "local", "setnx", "set-nx-ex", "finally-del", "token-lua", "watchdog", "redisson", "redsync", "fenced", "atomic",
}

const (
	maxRuns = 10_000_000
	maxSeed = 1 << 53 // JSON readers keep integers up to here exact.
)

// selection holds the flags that say what to run.
type selection struct {
	strategies, scenarios, settings []string
	seed                            int64
	flags                           *pflag.FlagSet
	// namesSQL says that a strategy which needs PostgreSQL was asked for by its name.
	namesSQL bool
}

func (s *selection) registerStrategy(cmd *cobra.Command, a *app, defaults []string) {
	s.flags = cmd.Flags()
	cmd.Flags().StringSliceVar(&s.strategies, "strategy", defaults, "`names` from \"lockbench list\", or all")
	cmd.Flags().Int64Var(&s.seed, "seed", 1, "the first seed")
	complete(cmd, "strategy", append(a.registry.WithSQL().Names(), "all"))
}

func (s *selection) registerScenario(cmd *cobra.Command, defaults []string) {
	cmd.Flags().StringSliceVar(&s.scenarios, "scenario", defaults, "`names` from \"lockbench list\", paths of YAML files, or all")
	cmd.Flags().StringArrayVar(&s.settings, "set", nil, "override a scenario's `field=value`, such as ttl=2s; may repeat")
	_ = cmd.RegisterFlagCompletionFunc("scenario", cobra.FixedCompletions(append(slices.Clone(workload.All), "all"), cobra.ShellCompDirectiveDefault))
}

func complete[S ~string](cmd *cobra.Command, flag string, choices []S) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	// The only error is an unknown flag, which the completion test would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// expand replaces "all", and drops blanks and repeats.
func expand(flag string, names, all []string) ([]string, error) {
	var expanded []string
	for _, name := range names {
		more := []string{strings.TrimSpace(name)}
		if more[0] == "all" {
			more = all
		}
		for _, name := range more {
			if name != "" && !slices.Contains(expanded, name) {
				expanded = append(expanded, name)
			}
		}
	}
	if len(expanded) == 0 {
		return nil, fmt.Errorf("--%s needs at least one name: \"lockbench list\" shows them", flag)
	}
	return expanded, nil
}

func (s *selection) chosenStrategies(registry strategies.Registry) ([]strategies.Strategy, error) {
	if s.seed < 0 || s.seed > maxSeed {
		return nil, fmt.Errorf("--seed must be from 0 to %d, not %d", int64(maxSeed), s.seed)
	}
	registry, asked, err := s.withAdapters(registry)
	if err != nil {
		return nil, err
	}
	registry = registry.WithSQL()
	s.namesSQL = slices.ContainsFunc(registry, func(strategy strategies.Strategy) bool {
		return !strategy.Supports(strategies.Redis) && s.flags.Changed("strategy") &&
			slices.ContainsFunc(asked, func(name string) bool { return strings.TrimSpace(name) == strategy.Name })
	})
	names, err := expand("strategy", asked, s.runnable(registry).Names())
	if err != nil {
		return nil, err
	}
	chosen := make([]strategies.Strategy, len(names))
	for i, name := range names {
		if chosen[i], err = registry.Find(name); err != nil {
			return nil, err
		}
	}
	if s.namesSQL {
		sql := chosen[slices.IndexFunc(chosen, func(c strategies.Strategy) bool { return !c.Supports(strategies.Redis) })]
		if !s.hasScenarios() {
			return nil, fmt.Errorf("%s needs PostgreSQL, and a search keeps its stock in Redis: use \"run --engine live\"", sql.Name)
		} else if !s.isLive() {
			return nil, fmt.Errorf("%s needs PostgreSQL, which the simulator lacks: use --engine live", sql.Name)
		}
	}
	return chosen, nil
}

func (s *selection) isLive() bool { return s.flags.Lookup("engine").Value.String() == engine.Live }

func (s *selection) hasScenarios() bool { return s.flags.Lookup("scenario") != nil }

// runnable returns what "all" stands for: the strategies that can use the store of some chosen scenario.
func (s *selection) runnable(registry strategies.Registry) strategies.Registry {
	stores := []strategies.Store{strategies.Redis}
	if s.isLive() && s.hasScenarios() {
		if variants, err := s.variants(); s.varies("store") {
			stores = strategies.Stores
		} else if err == nil { // Whoever needs the scenarios reports the error.
			stores = nil
			for _, v := range variants {
				stores = append(stores, v.Scenario.Store)
			}
		} else if settings, _ := s.parsedSettings(); slices.Contains(settings, postgresStore) {
			stores = []strategies.Store{strategies.Postgres}
		}
	}
	return slices.DeleteFunc(slices.Clone(registry), func(strategy strategies.Strategy) bool { return !slices.ContainsFunc(stores, strategy.Supports) })
}

// varies reports whether a sweep varies a field.
func (s *selection) varies(field string) bool {
	vary := s.flags.Lookup("vary")
	return vary != nil && slices.ContainsFunc(vary.Value.(pflag.SliceValue).GetSlice(), func(text string) bool {
		setting, _ := workload.ParseSetting(text)
		return setting.Field == field
	})
}

// withAdapters adds the locks of --exec, on a command that has it. They take the
// place of the default strategies, and join a --strategy that names none of them.
func (s *selection) withAdapters(registry strategies.Registry) (_ strategies.Registry, asked []string, err error) {
	if !s.flags.Changed("exec") {
		return registry, s.strategies, nil
	}
	adapters, err := parseAdapters(s.flags.Lookup("exec").Value.(pflag.SliceValue).GetSlice())
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, adapter := range adapters {
		if registry, err = registry.With(adapter.Strategy()); err != nil {
			return nil, nil, fmt.Errorf("--exec: %w", err)
		}
		names = append(names, adapter.Name)
	}
	switch {
	case !s.flags.Changed("strategy"):
		return registry, names, nil
	case slices.ContainsFunc(s.strategies, func(name string) bool { return slices.Contains(names, strings.TrimSpace(name)) }):
		return registry, s.strategies, nil
	}
	return registry, slices.Concat(s.strategies, names), nil
}

var postgresStore = workload.Setting{Field: "store", Value: string(strategies.Postgres)}

// parsedSettings lets --postgres, or a strategy that needs it, imply that store for all strategies alike.
func (s *selection) parsedSettings() ([]workload.Setting, error) {
	settings, err := workload.ParseSettings(s.settings)
	if err != nil {
		return nil, fmt.Errorf("--set: %w", err)
	}
	chosen := s.varies("store") || slices.ContainsFunc(settings, func(setting workload.Setting) bool { return setting.Field == "store" })
	if !chosen && (s.namesSQL || s.flags.Changed("postgres")) {
		settings = append(settings, postgresStore)
	}
	return settings, nil
}

func (s *selection) variants() ([]suite.Variant, error) {
	settings, err := s.parsedSettings()
	if err != nil {
		return nil, err
	}
	all := workload.Builtin
	if s.isLive() {
		all = slices.Concat(all, s.liveScenarios(settings))
	}
	sources, err := expand("scenario", s.scenarios, all)
	if err != nil {
		return nil, err
	}
	return suite.LoadVariants(sources, settings)
}

// liveScenarios leaves out those that the settings take a topology from, and one that needs
// PostgreSQL where there is none.
func (s *selection) liveScenarios(settings []workload.Setting) []string {
	_, missing := postgres.Find()
	return slices.DeleteFunc(slices.Clone(workload.Live), func(name string) bool {
		scenario, err := workload.Load(name, settings...)
		return err != nil || scenario.Store == strategies.Postgres && missing != nil && !s.flags.Changed("postgres")
	})
}

// matrix returns one run of each chosen strategy in each chosen scenario.
func (s *selection) matrix(command string, registry strategies.Registry) (*suite.Matrix, error) {
	chosen, err := s.chosenStrategies(registry)
	if err != nil {
		return nil, err
	}
	variants, err := s.variants()
	return &suite.Matrix{Command: command, Strategies: chosen, Variants: variants, Seed: s.seed, Runs: 1}, err
}

// runsFlag is --runs.
type runsFlag int

func (r *runsFlag) register(cmd *cobra.Command, fallback int) {
	cmd.Flags().IntVar((*int)(r), "runs", fallback, "the runs in each cell, each with the next seed; on live the default is "+strconv.Itoa(liveRuns))
}

func (r runsFlag) value() (int, error) {
	if r < 1 || r > maxRuns {
		return 0, fmt.Errorf("--runs must be from 1 to %d, not %d", maxRuns, r)
	}
	return int(r), nil
}

// shardFlag is --shard.
type shardFlag struct{ *results.Shard }

func (s *shardFlag) register(cmd *cobra.Command) {
	cmd.Flags().Func("shard", "do part `I/N` of the work; \"lockbench report\" merges the parts", func(text string) (err error) {
		s.Shard, err = results.ParseShard(text)
		return err
	})
}

// noArgs points a user who typed a bare name to the flag that takes it.
func noArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 && strings.Contains(args[0], "://") {
		return errors.New("unexpected URL: each server goes after a --redis or a --postgres of its own") // It may hold a password.
	} else if len(args) > 0 {
		return errors.New("unexpected argument \"" + args[0] + "\": names go after --strategy and --scenario, separated by commas")
	}
	return nil
}
