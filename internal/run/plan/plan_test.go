package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/rig"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

func afterRead(r *rig.Rig, request int, item string) time.Duration {
	return r.Plan.Reach(plan.Point{Place: plan.Place{Step: workload.AfterRead}, Worker: workload.WorkerID{Server: 1, Number: 1}, Request: request, Item: item}).Delay
}

func TestNthAndFollowPickTheirArrival(t *testing.T) {
	r := rig.New(t, 1, "{keys: 2, faults: [{do: slow-work, nth: 2, for: 1s}, {do: slow-work, follow: true, for: 2s}]}")
	var got []time.Duration
	for request, item := range []string{"sku-1", "sku-1", "sku-2", "sku-1", "sku-1"} {
		got = append(got, afterRead(r, request+1, item)/time.Second)
	}
	// The follower lets its leader's own point pass, and the other key.
	if want := []time.Duration{0, 1, 0, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("slow work of %d s, want %d", got, want)
	}
}

func TestFaultsAtOnePointOverlap(t *testing.T) {
	for faults, want := range map[string]time.Duration{
		"{do: slow-work, for: 3s}, {do: slow-work, for: 2s}":               3 * time.Second,
		"{do: slow-work, for: 3s}, {do: pause, step: after-read, for: 2s}": time.Second,
		"{do: pause, step: after-read, for: 5s}, {do: slow-work, for: 3s}": 0,
	} {
		if got := afterRead(rig.New(t, 1, "faults: ["+faults+"]"), 1, "sku-1"); got != want {
			t.Errorf("%s leave %v of work for when the server runs, want %v", faults, got, want)
		}
	}
}

func TestAFaultThatDidNotHitIsRecordedWithItsReason(t *testing.T) {
	for faults, want := range map[string]string{
		"{do: evict, at: 1s, key: sku-1}":                                          "found nothing to strike",
		"{do: evict, at: 1s, key: sku-2}":                                          "",
		"{do: cancel, at: 1s}":                                                     "found nothing to strike",
		"{do: crash, at: 1h}":                                                      "the workload ended first",
		"{do: crash, at: 1h, optional: true}":                                      "",
		"{do: crash, step: after-read, after: 1h}":                                 "the workload ended first",
		"{do: crash, step: after-read, nth: 2}":                                    "too few requests",
		"{do: lose-reply, step: acquire}":                                          "no such command of the lock passed",
		"{do: lose-reply, step: renew}":                                            "absent: the strategy has no renew step",
		"{do: restart, at: 1s, nodes: minority}":                                   "absent: the strategy has too few lock nodes",
		"{do: pause, every: 3h, for: 1s}":                                          "by chance: every 3h",
		"{do: pause, step: renew, chance: 50%, for: 1s}":                           "absent: the strategy has no renew step",
		"{do: pause, every: 3h, for: 1s}, {do: slow-work, chance: 100%, for: 1ms}": "",
	} {
		r := rig.New(t, 1, "{keys: 2, faults: ["+faults+"]}")
		r.Keys = []string{"{lock:sku-2}:owner"}
		afterRead(r, 1, "sku-1")
		r.Advance(2 * time.Second)
		r.Halt()
		var got string
		for _, e := range r.Events(history.Fault) {
			if detail := e.Info(); e.Type == history.Fail {
				got += map[bool]string{true: "absent: "}[detail.Absent] + map[bool]string{true: "by chance: "}[detail.ByChance] + detail.Note
			}
		}
		if !strings.Contains(got, want) || (want == "") != (got == "") || strings.HasPrefix(got, "absent") != strings.HasPrefix(want, "absent") {
			t.Errorf("%s: recorded %q, want %q", faults, got, want)
		}
	}
}

func TestOnlyAMinorityOfNodesDownIsNoExcuse(t *testing.T) {
	const cut = "{do: partition, at: 1s, for: 9s, server: s1, "
	for scenario, excused := range map[string]time.Duration{
		"faults: [" + cut + "mode: refusing, nodes: [n1, n2]}]":                                        time.Second,
		"faults: [" + cut + "mode: refusing, nodes: majority}]":                                        10 * time.Second,
		"faults: [" + cut + "mode: refusing, nodes: store}]":                                           10 * time.Second,
		"faults: [" + cut + "mode: refusing, nodes: [n1, n2]}, " + cut + "mode: refusing, nodes: n3}]": 10 * time.Second,
		// A silent node costs each attempt the client's timeout, which the lease must be able to afford.
		"faults: [" + cut + "nodes: n1}]":                10 * time.Second,
		"{timeout: 1s, faults: [" + cut + "nodes: n1}]}": time.Second,
	} {
		r := rig.New(t, 5, scenario)
		if r.Advance(2 * time.Second); r.Plan.Excused() != excused || r.Plan.Healed() != 10*time.Second {
			t.Errorf("%s: excused until %v and healed at %v, want %v and 10s", scenario, r.Plan.Excused(), r.Plan.Healed(), excused)
		}
	}
}
