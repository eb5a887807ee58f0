package suite

import (
	"fmt"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Variant is a scenario as a user asked for it.
type Variant struct {
	// Source is a built-in scenario's name, or a file's path.
	Source   string
	Settings []workload.Setting
	Scenario workload.Scenario
	// Params are the settings that tell it from other variants of the same scenario.
	Params []results.Param
}

// LoadVariants reads each source once, with the same settings.
func LoadVariants(sources []string, settings []workload.Setting) ([]Variant, error) {
	var variants []Variant
	for _, source := range sources {
		scenario, err := workload.Load(source, settings...)
		if err != nil {
			return nil, err
		}
		twin := slices.IndexFunc(variants, func(v Variant) bool { return v.Scenario.Name == scenario.Name })
		if twin < 0 {
			variants = append(variants, Variant{Source: source, Settings: settings, Scenario: scenario})
		} else if variants[twin].Source != source {
			return nil, fmt.Errorf("%s and %s are both named %q: give one a name field of its own", variants[twin].Source, source, scenario.Name)
		}
	}
	return variants, nil
}

// Replayer words the command that makes one run again.
type Replayer func(strategy string, v *Variant, seed int64) string

// CommandLine replays with program, which is shell text. flags follow the run's own.
func CommandLine(program string, flags ...string) Replayer {
	return func(strategy string, v *Variant, seed int64) string {
		args := []string{"replay", "--strategy", strategy, "--scenario", v.Source, "--seed", strconv.FormatInt(seed, 10)}
		for _, setting := range v.Settings {
			args = append(args, "--set", setting.String())
		}
		return program + " " + shellescape.QuoteCommand(append(args, flags...))
	}
}

// Describe returns results with no cells yet, but with what is needed to repeat them.
func Describe(command string, chosen []strategies.Strategy, variants []Variant) *results.Results {
	r := results.New(command)
	for _, s := range chosen {
		r.Strategies = append(r.Strategies, results.Strategy{Name: s.Name, Kind: string(s.Kind), Summary: s.Summary, Flaw: s.Flaw})
	}
	for _, v := range variants {
		if s := &v.Scenario; !slices.ContainsFunc(r.Scenarios, func(seen results.Scenario) bool { return seen.Name == s.Name }) {
			r.Scenarios = append(r.Scenarios, results.Scenario{Name: s.Name, Summary: s.Summary, YAML: s.YAML()})
		}
	}
	return r
}
