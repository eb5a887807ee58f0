package bench

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// Level is a scenario with a number of workers that compete.
type Level struct {
	suite.Variant
	// base is the scenario before its servers and workers were set.
	base suite.Variant
}

// DefaultVariant is the scenario of a benchmark that names none. It has no work
// under the lock and no end of buyers or stock, so the lock alone sets the pace.
func DefaultVariant(settings []workload.Setting) ([]suite.Variant, error) {
	return suite.LoadVariants([]string{"calm"}, append([]workload.Setting{
		{Field: "name", Value: "bench"},
		{Field: "summary", Value: "No faults, and buyers for as long as the run lasts."},
		{Field: "stock", Value: strconv.Itoa(workload.MaxStock)},
		{Field: "requests", Value: strconv.Itoa(workload.MaxRequests)},
		{Field: "work", Value: "0s"},
		{Field: "retry", Value: "10ms"},
	}, settings...))
}

// Growing is a lone worker, and then more and more on each of a scenario's servers.
func Growing(s *workload.Scenario) []int {
	servers := int(s.Servers)
	return slices.Compact([]int{1, servers, 4 * servers, 16 * servers})
}

// Levels spreads each number of workers evenly over a scenario's servers, or
// over fewer if there are not enough to go round.
func Levels(base suite.Variant, contention []int) ([]Level, error) {
	var levels []Level
	for _, total := range slices.Compact(slices.Sorted(slices.Values(contention))) {
		servers := min(total, int(base.Scenario.Servers))
		if total < 1 || total > workload.MaxWorkers {
			return nil, fmt.Errorf("want from 1 to %s workers, not %d", words.Number(workload.MaxWorkers), total)
		} else if total%servers != 0 {
			return nil, fmt.Errorf("%d workers cannot be spread evenly over %d servers: use %d, or --set servers",
				total, servers, total-total%servers)
		}
		variants, err := suite.LoadVariants([]string{base.Source}, slices.Concat(base.Settings, []workload.Setting{
			{Field: "servers", Value: strconv.Itoa(servers)}, {Field: "workers", Value: strconv.Itoa(total / servers)},
		}))
		if err != nil {
			return nil, err
		}
		variants[0].Params = []results.Param{{Field: "contention", Value: strconv.Itoa(total)}}
		levels = append(levels, Level{variants[0], base})
	}
	return levels, nil
}
