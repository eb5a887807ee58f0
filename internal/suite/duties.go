package suite

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Duties returns the properties that a correct strategy of a kind must keep in a
// scenario. Every lease loses exclusion under a long enough pause, so to report
// that is to find no bug.
func Duties(kind strategies.Kind, s *workload.Scenario) []checker.Property {
	switch {
	case GuardsStore(kind):
		return []checker.Property{checker.Stock, checker.Progress}
	case slices.ContainsFunc(s.Faults, beyondAnyLease):
		return nil
	case gentle(kind, s):
		return checker.Properties
	}
	return []checker.Property{checker.Lease, checker.Progress}
}

// GuardsStore reports whether a kind keeps the stock right without trusting a lock.
func GuardsStore(kind strategies.Kind) bool {
	return kind == strategies.Fenced || kind == strategies.LockFree
}

// DescribeDuties says what Duties asks of a kind.
func DescribeDuties(kind strategies.Kind) string {
	const lease = "lease and progress under any fault that leaves the lock nodes their data and clocks; exclusion and stock too while "
	switch kind {
	case strategies.Fixed:
		return lease + "work plus delays stay under half the TTL"
	case strategies.Renewing:
		return lease + "delays, client timeouts included, stay under a third of the TTL, with work of any length"
	}
	return "stock and progress under every fault that leaves the store its data"
}

// beyondAnyLease reports a fault that makes a node forget, or that strikes the
// link to the store: a plain SET that lands late corrupts the stock under a perfect lock.
func beyondAnyLease(f workload.Fault) bool {
	step, _ := f.Place()
	return f.Do.Victim() == workload.OnNode || f.Do.Victim() >= workload.OnCommand && (step.OnStore() || f.Nodes.HasStore())
}

// resendBackoff is the most that go-redis sleeps before its first two resends.
const resendBackoff = 80 * time.Millisecond

// gentle reports that no hold can outlast a correct lease, even if it meets every fault.
func gentle(kind strategies.Kind, s *workload.Scenario) bool {
	allowed, delays := time.Duration(s.TTL)/3, 10*time.Duration(s.Latency)
	if kind == strategies.Fixed {
		if s.Work.P99 > 0 {
			return false
		}
		allowed, delays = time.Duration(s.TTL)/2, delays+time.Duration(s.Work.Median)
	}
	partitions := 0
	for _, f := range s.Faults {
		delay := f.For.Longest(s)
		switch f.Do {
		case workload.Latency:
			return false
		case workload.SlowWork:
			if kind == strategies.Renewing {
				delay = 0
			}
		case workload.Partition:
			// However short, each can fail one renewal, and a watchdog has one to spare.
			partitions++
			fallthrough
		case workload.LoseRequest, workload.LoseReply:
			if delay += resendBackoff; f.Mode != workload.Refusing {
				delay += time.Duration(s.Timeout)
			}
		}
		if delays += delay; delay > 0 && f.Repeats() {
			return false
		}
	}
	return delays < allowed && partitions <= 1
}
