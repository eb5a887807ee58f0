package execlock

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
)

const ttl = 10 * time.Second

// hold is one worker's use of a lock, as the harness sees it.
type hold struct{ asked, answered, released time.Duration }

func leaseVerdict(t rapid.TB, holds []hold, date bool) checker.Verdict {
	h := &history.History{}
	for i, hold := range holds {
		add := func(e history.Event) {
			e.Worker, e.Key = fmt.Sprint("w", i), "k"
			h.Events.Append(e)
		}
		add(history.Event{T: hold.asked, Type: history.Invoke, Op: history.Acquire})
		add(history.Event{T: hold.answered, Type: history.OK, Op: history.Acquire, Until: hold.asked + ttl, HasUntil: true})
		add(history.Event{T: hold.released, Type: history.Invoke, Op: history.Release})
	}
	if h.Events.Sort(); date {
		DateGrants(h, ttl)
	}
	report, err := checker.Check(h)
	if err != nil {
		t.Fatal(err)
	}
	return report.Findings[checker.Lease].Verdict
}

func TestAStaleDeleteBreaksLeaseAfterLongWaits(t *testing.T) {
	const s = time.Second
	// The first holder outlasts its lease, and its release at 15 s frees the second's.
	holds := []hold{{0, 1, 15 * s}, {2, 10*s + 5, 18 * s}, {3, 15*s + 5, 16 * s}}
	if got := leaseVerdict(t, holds, true); got != checker.Broken {
		t.Errorf("lease is %s, want broken", got)
	}
	if got := leaseVerdict(t, holds, false); got != checker.Held {
		t.Errorf("lease is %s from the requests' times alone, so this case shows nothing", got)
	}
}

func TestACorrectLockIsNeverConvicted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := func(most time.Duration) time.Duration {
			return time.Duration(rapid.IntRange(0, int(most/time.Second)).Draw(t, "seconds"))*time.Second + 1
		}
		var holds []hold
		var free time.Duration
		for range rapid.IntRange(2, 8).Draw(t, "holds") {
			granted := free + span(ttl)
			h := hold{asked: max(0, granted-span(4*ttl)), answered: granted + span(2*ttl)}
			h.released = h.answered + span(2*ttl)
			holds, free = append(holds, h), min(h.released, granted+ttl)
		}
		// It is unknown if every promise had run out on arrival.
		if got := leaseVerdict(t, holds, true); got == checker.Broken {
			t.Fatalf("lease is %s for %v", got, holds)
		}
	})
}

func TestARenewalFromBeforeAPauseIsNotDatedAfterIt(t *testing.T) {
	var clock runningClock
	now := time.Unix(0, 0)
	run := func(d time.Duration) {
		for end := now.Add(d); now.Before(end); {
			now = now.Add(beatEvery)
			clock.beat(now)
		}
	}
	start := now
	run(time.Minute)
	written := now
	now = now.Add(15 * time.Second)
	for range 5 {
		if until := clock.renewedUntil(now, ttl); until.After(written.Add(ttl)) {
			t.Errorf("read %v after it was written, it promises %v", now.Sub(written), until.Sub(written))
		}
		run(time.Second)
	}
	run(time.Second)
	if got := clock.renewedUntil(now, ttl).Sub(now); got != ttl/2 {
		t.Errorf("well after the pause, a renewal promises %v, want %v", got, ttl/2)
	}
	if got := clock.between(start, now); got != 66*time.Second {
		t.Errorf("ran for %v, want 1m6s", got)
	}
}
