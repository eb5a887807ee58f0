package director_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/rig"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/workload"
)

// Buyers are owed service within 10 s, and may sleep for 1 s more.
const small = "servers: 3\nworkers: 1\nbound: 10s\nretry: 1s\n"

func wantStall(t *testing.T, r *rig.Rig, at time.Duration, worker string) {
	t.Helper()
	if stalls := r.Events(history.Stall); len(stalls) != 1 || stalls[0].T != at || stalls[0].Worker != worker || !slices.Contains(r.Orders, "stop s1") {
		t.Errorf("stalls %+v and orders %q, want one of %s at %v that stops the servers", stalls, r.Orders, worker, at)
	}
}

func TestWaitersStallABoundAfterTheLastFault(t *testing.T) {
	r := rig.New(t, 1, small+"faults: [{do: pause, server: s3, at: 2s, for: 5s}]")
	r.Wait("s2.w1")
	r.Advance(time.Second)
	r.Wait("s1.w1")
	r.Advance(time.Minute)
	wantStall(t, r, 18*time.Second, "s2.w1")
}

func TestAnUnfairLockThatKeepsSellingHasNotStalled(t *testing.T) {
	r := rig.New(t, 1, small)
	r.Wait("s2.w1")
	for range 20 {
		r.Do("s1.w1", history.Deduct, history.Invoke)
		r.Advance(9 * time.Second)
		r.Do("s1.w1", history.Deduct, history.OK)
	}
	if stalls := r.Events(history.Stall); len(stalls) > 0 {
		t.Errorf("stalled: %+v", stalls)
	}
}

func TestBuyersWhoAreAllTurnedAwayStallEvenWithAMinorityDown(t *testing.T) {
	r := rig.New(t, 3, small+"faults: [{do: partition, server: all, nodes: n1, at: 0s, for: 1h, mode: refusing}]")
	for range 10 {
		r.Do("s1.w1", history.Deduct, history.Invoke)
		r.Advance(time.Second)
		r.Do("s1.w1", history.Deduct, history.Fail)
		r.Advance(time.Second)
	}
	// They leave at 1 s, 3 s and so on, and 13 s is the first time that is 11 s after the first.
	wantStall(t, r, 13*time.Second, "s1.w1")
	if note := r.Events(history.Stall)[0].Info().Note; !strings.Contains(note, "n1") {
		t.Errorf("the note %q does not name the node", note)
	}
}

func TestTheNewcomerAndThenEachSurvivorProbesOnceFaultsHaveHealed(t *testing.T) {
	for _, c := range []struct {
		outcome history.Type
		want    []string
	}{{history.OK, []string{"probe s1", "probe s3", "end"}}, {history.Fail, []string{"end"}}} {
		r := rig.New(t, 1, small+"faults: [{do: crash, server: s2, at: 0s}, {do: partition, server: s1, at: 0s, for: 5s}]")
		r.Finished(workload.WorkerID{Server: 1, Number: 1})
		r.Finished(workload.WorkerID{Server: 3, Number: 1})
		r.Advance(4 * time.Second)
		r.Orders = nil
		if r.Advance(time.Second); !slices.Equal(r.Orders, []string{"probe " + run.Newcomer.String()}) {
			t.Fatalf("as the partition heals, the orders are %q", r.Orders)
		}
		r.Orders = nil
		r.Do(history.ProbeWorker, history.Probe, c.outcome)
		for _, server := range []workload.ServerID{run.Newcomer, 1, 3} {
			r.Finished(workload.WorkerID{Server: server, Number: 2})
		}
		if audits := r.Events(history.Audit); !slices.Equal(r.Orders, c.want) || len(audits) != 1 || audits[0].Left != 100 {
			t.Errorf("after a probe that is %s: orders %q and audits %+v, want %q and 100 left", c.outcome, r.Orders, audits, c.want)
		}
	}
}

func TestAProbeThatHangsIsKilledAndFails(t *testing.T) {
	r := rig.New(t, 1, small)
	r.Halt()
	r.Advance(time.Minute)
	if probes := r.Events(history.Probe); len(probes) != 1 || probes[0].Type != history.Fail || len(r.Events(history.Audit)) != 1 {
		t.Errorf("probes %+v, want one that failed and then the audit", probes)
	}
}

func TestAFaultIsRecordedBeforeWhatItCauses(t *testing.T) {
	events := rig.New(t, 1, small+"faults: [{do: crash, server: s2, at: 0s}]").History.Events.Unpack()
	if len(events) != 2 || events[0].Op != history.Fault || events[1].Op != history.Crash {
		t.Errorf("events %+v, want the fault and then the crash", events)
	}
}

func TestARunThatPassesItsLimitIsAborted(t *testing.T) {
	r := rig.New(t, 1, small)
	r.MaxEvents = 3
	for range 10 {
		r.Do("s1.w1", history.Command, history.Invoke)
	}
	if events := r.History.Events.Unpack(); len(events) != 5 || events[4].Op != history.Abort {
		t.Errorf("events %+v, want four and the abort", events)
	}
}
