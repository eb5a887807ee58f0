package fault

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/run/refusal"
)

// victim stands for a worker, a server and a node, and notes what is done to it.
type victim struct {
	done string
	// empty says that it has no request to cancel and no key to evict.
	empty bool
}

func (v *victim) Delay(d time.Duration)           { v.done = fmt.Sprint("delay ", d) }
func (v *victim) Pause(d time.Duration)           { v.done = fmt.Sprint("pause ", d) }
func (v *victim) Crash(restart time.Duration)     { v.done = fmt.Sprint("crash ", restart) }
func (v *victim) Restart()                        { v.done = "restart" }
func (v *victim) Failover(lag time.Duration) bool { return v.take(fmt.Sprint("failover ", lag)) }
func (v *victim) JumpClock(by time.Duration)      { v.done = fmt.Sprint("jump ", by) }
func (v *victim) Cancel() bool                    { return v.take("cancel") }
func (v *victim) Evict() bool                     { return v.take("evict") }
func (v *victim) MoveSlot(d time.Duration) bool   { return v.take(fmt.Sprint("move ", d)) }

func (v *victim) Split(d time.Duration) string {
	if v.take(fmt.Sprint("split ", d)) {
		return "s2"
	}
	return ""
}

func (v *victim) take(what string) bool {
	if !v.empty {
		v.done = what
	}
	return !v.empty
}

func (v *victim) suffer(kind *Kind, args Args) (fate Fate, hit Hit) {
	switch strike := kind.Strike.(type) {
	case OnWorker:
		hit = strike(v, args)
	case OnServer:
		hit = strike(v, args)
	case OnNode:
		hit = strike(v, args)
	case OnCommand:
		fate, hit = strike(args)
	case OnLink:
		fate, hit = strike(args)
	}
	return fate, hit
}

func TestEachFaultDoesWhatItTells(t *testing.T) {
	const s = time.Second
	var tested []string
	for _, c := range []struct {
		kind *Kind
		args Args
		done string
		fate Fate
		hit  Hit
	}{
		{SlowWork, Args{For: 2 * s}, "delay 2s", Fate{}, Hit{Note: "worked for 2 s", For: 2 * s}},
		{Cancel, Args{}, "cancel", Fate{}, Hit{Note: "had its request cancelled"}},
		{Pause, Args{For: 2 * s}, "pause 2s", Fate{}, Hit{Note: "froze for 2 s", For: 2 * s}},
		{Crash, Args{Restart: Never}, "crash -1ns", Fate{}, Hit{Note: "crashed"}},
		{Crash, Args{Restart: s}, "crash 1s", Fate{}, Hit{Note: "crashed for 1 s", For: s}},
		{LoseRequest, Args{}, "", Fate{Dead: true}, Hit{Note: "lost X"}},
		{LoseReply, Args{Refusing: true}, "", Fate{Reset: true}, Hit{Note: "lost X when the connection was reset"}},
		{DelayRequest, Args{For: s}, "", Fate{Delay: s}, Hit{Note: "had X delayed by 1 s", For: s}},
		{DelayReply, Args{For: s}, "", Fate{Delay: s}, Hit{Note: "had X delayed by 1 s", For: s}},
		{ErrorReply, Args{Error: refusal.OOM}, "", Fate{Error: refusal.OOM}, Hit{Note: "had X refused with OOM"}},
		{ErrorReply, Args{Error: refusal.Busy, For: s}, "", Fate{Error: refusal.Busy}, Hit{"answered BUSY for 1 s", s, true}},
		{ErrorReply, Args{Error: refusal.NoScript}, "", Fate{Error: refusal.NoScript}, Hit{"had its script cache flushed", 0, true}},
		{Latency, Args{For: 3 * s, Delay: s, Jitter: 2 * s}, "", Fate{Delay: s, Jitter: 2 * s}, Hit{Note: "had 1 s more latency to X for 3 s", For: 3 * s}},
		{Partition, Args{For: s}, "", Fate{Dropped: true}, Hit{Note: "was cut off from X for 1 s", For: s}},
		{Partition, Args{For: s, Refusing: true}, "", Fate{Reset: true}, Hit{Note: "was cut off from X for 1 s", For: s}},
		{Restart, Args{}, "restart", Fate{}, Hit{Note: "restarted with no data"}},
		{Failover, Args{Lag: s}, "failover 1s", Fate{}, Hit{Note: "failed over to a replica that was 1 s behind"}},
		{ClockJump, Args{By: s}, "jump 1s", Fate{}, Hit{Note: "had its clock jump ahead by 1 s"}},
		{SplitBrain, Args{For: s}, "split 1s", Fate{}, Hit{Note: "had its primary cut off from all but s2 for 1 s", For: s}},
		{MoveSlot, Args{For: s}, "move 1s", Fate{}, Hit{Note: "moved the lock's slot to another primary over 1 s", For: s}},
		{Evict, Args{}, "evict", Fate{}, Hit{Note: "evicted the lock's key"}},
	} {
		var v victim
		c.args.Victim, tested = "X", append(tested, c.kind.Name)
		if fate, hit := v.suffer(c.kind, c.args); v.done != c.done || fate != c.fate || hit != c.hit || c.kind.Effect == "" {
			t.Errorf("%s did %q, gave %+v and told %+v; want %q, %+v and %+v", c.kind.Name, v.done, fate, hit, c.done, c.fate, c.hit)
		}
	}
	if diff := cmp.Diff(Names(), slices.Compact(slices.Sorted(slices.Values(tested)))); diff != "" {
		t.Errorf("each fault needs a row in this test:\n%s", diff)
	}
}

func TestAFaultThatFindsNothingReportsNoHit(t *testing.T) {
	for _, kind := range []*Kind{Cancel, Evict, Failover, SplitBrain, MoveSlot} {
		if _, hit := (&victim{empty: true}).suffer(kind, Args{}); hit != (Hit{}) {
			t.Errorf("%s told %+v", kind.Name, hit)
		}
	}
}
