package live

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// The limits of a live run.
const (
	// MaxServers is the most processes that one run may ask for.
	MaxServers = 100
	// MinScaled is the shortest TTL or timeout that a time scale may leave. Below
	// it, the ordinary delays of a scheduler would decide the verdicts.
	MinScaled = 100 * time.Millisecond
	// minElectingTTL is the shortest TTL that a time scale leaves to a scenario with a real
	// election. That takes about two seconds at any scale, and a hold must be able to outlast it.
	minElectingTTL = 10 * time.Second
)

// scaleOf is the time scale of a scenario.
func (o *Options) scaleOf(s *workload.Scenario) float64 {
	scale := cmp.Or(o.TimeScale, 1)
	if s.Topology.Elects() && slices.ContainsFunc(s.Faults, electing) {
		return max(scale, min(1, float64(minElectingTTL)/float64(s.TTL)))
	}
	return scale
}

// Check says why a scenario cannot be run with these options, if it cannot.
func (o *Options) Check(s *workload.Scenario) error {
	if s.Servers > MaxServers {
		return fmt.Errorf("scenario %s has %s, and the live engine starts at most %d: lower servers, and raise workers",
			s.Name, words.Count(s.Servers, "server"), MaxServers)
	}
	if s.Store == strategies.Postgres && o.Postgres == "" {
		if _, err := postgres.Find(); err != nil {
			return err
		}
	}
	scale, shortest := o.scaleOf(s), time.Duration(min(s.TTL, s.Timeout))
	if least := min(1, float64(MinScaled)/float64(shortest)); scale < least {
		return fmt.Errorf("--time-scale %v would cut the ttl or timeout of scenario %s from %s to under %s, where scheduling decides the verdicts: use %v or more",
			scale, s.Name, words.Duration(shortest), words.Duration(MinScaled), least)
	}
	return nil
}

// Slots is how many runs of the scenarios to make at once. Runs mostly sleep, so
// it is several for each core, as long as their processes stay few.
func Slots(scenarios ...workload.Scenario) int {
	slots := min(3*runtime.GOMAXPROCS(0), 16)
	for i := range scenarios {
		slots = min(slots, max(1, MaxServers/int(scenarios[i].Servers)))
	}
	return slots
}

// Estimate is roughly how long it takes to make so many runs of each scenario.
func (o *Options) Estimate(scenarios []workload.Scenario, runs float64) time.Duration {
	var total, longest float64
	for _, s := range scenarios {
		one := run.Length(new(s.Scaled(o.scaleOf(&s)))).Seconds()
		total, longest = total+runs*one, max(longest, one)
	}
	return time.Duration(min(1e9, max(longest, total/float64(o.slots()))) * float64(time.Second))
}
