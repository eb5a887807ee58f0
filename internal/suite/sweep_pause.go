package suite

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// A pause does most harm when the lock has least time left. For a fixed lease that is
// the end of the work, and for a renewed one it is just before a renewal. The two pauses
// strike different holders, since one after the other would be a pause of twice the length.
const worstMoments = "[{do: pause, step: before-write, for: pause+%[1]s}, {do: pause, step: renew, at: work+pause+0.2*ttl, for: pause+%[1]s, optional: true}]"

// GrowsWithTTL returns a setting that gives the pause or the work in terms of the TTL, if there is
// one. No TTL can then be chosen to outlast them.
func GrowsWithTTL(settings []workload.Setting) (workload.Setting, bool) {
	for _, s := range settings {
		if (s.Field == "pause" || s.Field == "work") && strings.Contains(s.Value, "ttl") {
			return s, true
		}
	}
	return workload.Setting{}, false
}

// worstPause makes the scenario results.WorstPause, in which one holder is paused and
// one other worker waits. It is calm with settings, so that replay can make its runs too.
func worstPause(settings []workload.Setting) (Variant, error) {
	if s, ok := GrowsWithTTL(settings); ok {
		return Variant{}, fmt.Errorf("%s needs a %s that does not depend on the TTL, not %s", results.WorstPause, s.Field, s.Value)
	}
	asked, err := workload.Load("calm", settings...)
	if err != nil {
		return Variant{}, err
	}
	v := Variant{Source: "calm"}
	work := max(asked.Work.Median, asked.Work.P99)
	// The waiter tries often, and the pause is longer by two of its tries. It then
	// gets in even if the pause that was asked for lets the lock lapse only for an instant.
	retry := max(time.Millisecond, (time.Duration(min(work, asked.TTL)+asked.Pause) / 500).Round(time.Millisecond))
	for _, s := range []workload.Setting{
		{Field: "servers", Value: "2"}, {Field: "workers", Value: "1"}, {Field: "stock", Value: "8"}, {Field: "retry", Value: retry.String()},
	} {
		if !slices.ContainsFunc(settings, func(given workload.Setting) bool { return given.Field == s.Field }) {
			v.Settings = append(v.Settings, s)
		}
	}
	for _, s := range settings {
		switch s.Field {
		case "faults":
			return v, fmt.Errorf("%s has faults of its own: choose another scenario with --scenario", results.WorstPause)
		case "work":
			s.Value = work.String() // The pause may strike a slow request, so a distribution counts as its p99.
		}
		v.Settings = append(v.Settings, s)
	}
	v.Settings = append(v.Settings, workload.Setting{Field: "name", Value: results.WorstPause}, workload.Setting{Field: "faults", Value: fmt.Sprintf(worstMoments, 2*retry)})
	v.Scenario, err = workload.Load(v.Source, v.Settings...)
	v.Scenario.Summary = "A holder's server freezes when its lock has least time left: at the end of its work, or just before a renewal."
	return v, err
}
