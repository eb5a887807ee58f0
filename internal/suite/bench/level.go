package bench

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// DefaultScenario has no work under the lock and no end of buyers or stock, so
// the lock alone sets the pace. Only a benchmark can run it.
const DefaultScenario = "bench"

var defaultSettings = []workload.Setting{
	{Field: "name", Value: DefaultScenario},
	{Field: "summary", Value: "No faults, and buyers for as long as the run lasts."},
	{Field: "stock", Value: strconv.Itoa(workload.MaxStock)},
	{Field: "requests", Value: strconv.Itoa(workload.MaxRequests)},
	{Field: "work", Value: "0s"},
	{Field: "retry", Value: "50ms"},
}

func loadScenario(source string, settings []workload.Setting) (workload.Scenario, error) {
	if source == DefaultScenario {
		return workload.Load("calm", slices.Concat(defaultSettings, settings)...)
	}
	return workload.Load(source, settings...)
}

// Level is a scenario with a number of workers that compete.
type Level struct {
	suite.Variant
	// base is the scenario before its servers and workers were set.
	base workload.Scenario
}

// Levels returns each scenario with each number of workers in contention. If that
// is empty, a scenario keeps its size, but the default one grows from a lone worker.
func Levels(sources []string, settings []workload.Setting, contention []int) ([]Level, error) {
	sized := slices.ContainsFunc(settings, func(s workload.Setting) bool { return s.Field == "workers" })
	if sized && len(contention) > 0 {
		return nil, errors.New("--contention and --set workers both give the number of workers: choose one")
	}
	var levels []Level
	for _, source := range sources {
		base, err := loadScenario(source, settings)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(levels, func(l Level) bool { return l.base.Name == base.Name }) {
			return nil, fmt.Errorf("two scenarios are named %q: give %s a name field of its own", base.Name, source)
		}
		totals, servers := contention, int(base.Servers)
		if len(totals) == 0 && source == DefaultScenario && !sized {
			totals = []int{1, servers, 4 * servers, 16 * servers}
		} else if len(totals) == 0 {
			totals = []int{servers * int(base.Workers)}
		}
		for _, total := range slices.Compact(slices.Sorted(slices.Values(totals))) {
			level := Level{suite.Variant{Source: source, Settings: settings}, base}
			if err := level.resize(total); err != nil {
				return nil, fmt.Errorf("--contention %d: %w", total, err)
			}
			levels = append(levels, level)
		}
	}
	return levels, nil
}

// resize spreads workers evenly over the servers, or over fewer if they do not go round.
func (l *Level) resize(workers int) (err error) {
	servers := min(workers, int(l.base.Servers))
	if workers < 1 || workers > workload.MaxWorkers {
		return fmt.Errorf("want from 1 to %s workers", words.Number(workload.MaxWorkers))
	} else if workers%servers != 0 {
		return fmt.Errorf("they cannot be spread evenly over %d servers: use %d, or --set servers", servers, workers-workers%servers)
	}
	l.Settings = slices.Concat(l.Settings, []workload.Setting{
		{Field: "servers", Value: strconv.Itoa(servers)}, {Field: "workers", Value: strconv.Itoa(workers / servers)},
	})
	l.Params = []results.Param{{Field: "contention", Value: strconv.Itoa(workers)}}
	l.Scenario, err = loadScenario(l.Source, l.Settings)
	return err
}
