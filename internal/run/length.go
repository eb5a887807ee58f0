package run

import (
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// Length is roughly how long a run of a scenario takes in real time. It assumes a lock that
// works: its holds follow one another, and each fault holds all of them up.
func Length(s *workload.Scenario) time.Duration {
	const startUp, perRequest = 200 * time.Millisecond, time.Millisecond
	total := time.Duration(s.Requests) * ((time.Duration(s.Work.Median)+perRequest)/time.Duration(min(s.Keys, s.Servers*s.Workers)) + time.Duration(s.Retry)/50)
	if s.Rate > 0 {
		total = max(total, time.Duration(float64(s.Requests)/float64(s.Rate)*float64(time.Second)))
	}
	for _, f := range s.Faults {
		switch kind := fault.Named(string(f.Do)); {
		case kind == fault.Crash:
			total += time.Duration(s.TTL)
		case kind == fault.LoseRequest || kind == fault.LoseReply:
			total += time.Duration(s.TTL + s.Timeout)
		case f.Repeats():
			total += f.For.Longest(s) / 2
		default:
			total += f.For.Longest(s)
		}
	}
	return startUp + total
}
