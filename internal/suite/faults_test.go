package suite_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/results"
)

// record makes one run of "calm" with settings, and returns its events too.
func record(t *testing.T, strategy string, settings ...string) (*results.Cell, []history.Event) {
	t.Helper()
	var events []history.Event
	m := matrix(t, []string{strategy}, []string{"calm"}, 1, settings...)
	m.Keep = func(h *history.History) { events = h.Events.Unpack() }
	return &run(t, m).Cells[0], events
}

func fired(events []history.Event) []history.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e history.Event) bool { return e.Op != history.Fault || e.Type != history.Info })
}

// One worker makes two requests of 20 ms, so each fault's cost can be worked out.
func TestEachFaultCostsWhatItShould(t *testing.T) {
	const s = time.Second
	for entry, want := range map[string]time.Duration{
		"do: slow-work, for: 3s":                                       3 * s,
		"do: pause, step: before-write, for: 2s":                       2 * s,
		"do: pause, step: acquire, for: 7s":                            7 * s, // The read timeout starts once it is sent.
		"do: pause, step: read, when: executed, for: 7s":               7 * s, // The reply waits in the socket.
		"do: lose-request, step: acquire":                              5 * s,
		"do: lose-request, step: acquire, mode: refusing":              0,
		"do: lose-reply, step: acquire":                                10 * s, // The resend meets its own key.
		"do: delay-reply, step: acquire, for: 2s":                      2 * s,
		"do: delay-request, step: read, for: 9s":                       5 * s,
		"do: partition, step: before-acquire, for: 6s":                 6400 * time.Millisecond, // The resend leaves at 5 s, and TCP sends it again 1.4 s later.
		"do: partition, step: before-acquire, for: 1s, mode: refusing": 1 * s,
		"do: partition, step: before-acquire, for: 300ms":              600 * time.Millisecond,
		"do: error-reply, error: LOADING, for: 2s":                     2 * s,
		"do: latency, step: before-acquire, for: 1500ms, delay: 1s":    2 * s,
	} {
		c, events := record(t, "token-lua", "servers=1", "workers=1", "requests=2", "retry=50ms", "faults=[{"+entry+"}]")
		expect(t, c, "-")
		if got := c.LongestStall; got < want || got > want+300*time.Millisecond || len(fired(events)) != 1 {
			t.Errorf("%s: a stall of %v after %d faults, want about %v after one", entry, got, len(fired(events)), want)
		}
	}
}

func TestLongWorkAfterAFaultIsNotTakenForAStall(t *testing.T) {
	c, _ := record(t, "watchdog", "servers=2", "workers=1", "requests=2", "ttl=1s", "work=100s", "faults=[{do: slow-work, for: 50s}]")
	if expect(t, c, "-"); c.Served != 2 {
		t.Errorf("served %d, want 2", c.Served)
	}
}

func TestChaosFiresEveryFault(t *testing.T) {
	seen := map[string]bool{}
	m := matrix(t, []string{"watchdog"}, []string{"chaos"}, 15)
	m.Keep = func(h *history.History) {
		for _, e := range fired(h.Events.Unpack()) {
			seen[e.Info().Name] = true
			if strings.Contains(e.Info().Node, "store") {
				t.Errorf("chaos struck the store: %+v", e.Info())
			}
		}
	}
	run(t, m)
	for _, action := range fault.Names() {
		// Error replies have scenarios of their own, and so have the faults of one topology.
		if !seen[action] && action != fault.ErrorReply.Name && fault.Named(action).Topologies == nil {
			t.Errorf("%s never fired", action)
		}
	}
}

func TestCrashedServerSendsNothingUntilItsRestart(t *testing.T) {
	c, events := record(t, "watchdog", "faults=[{do: crash, step: after-read, server: s2, restart: 30s}]")
	crash := fired(events)[0]
	for _, e := range events {
		if strings.HasPrefix(e.Worker, "s2.") && e.T > crash.T && e.T < crash.T+30*time.Second && e.Op != history.Key {
			t.Fatalf("a dead server did %s at %v", e.Op, e.T)
		}
	}
	// Each of its four workers loses the request that it was making.
	if expect(t, c, "-"); c.Served != 116 {
		t.Errorf("served %d, want 116", c.Served)
	}
}

func TestFaultThatNeverFiresGivesNoVerdict(t *testing.T) {
	for faults, want := range map[string]checker.Verdict{
		"[{do: crash, at: 1h}]":                             checker.Unknown,
		"[{do: crash, step: after-read, nth: 500}]":         checker.Unknown,
		"[{do: crash, at: 1h, optional: true}]":             checker.Held,
		"[{do: lose-reply, step: renew}]":                   checker.NotApplicable,
		"[{do: restart, at: 1ms, nodes: [n4, n5]}]":         checker.NotApplicable,
		"[{do: pause, every: 1h, for: 1s, times: 1}]":       checker.Unknown,
		"[{do: pause, step: renew, for: 15s, chance: 50%}]": checker.NotApplicable,
		"[{do: evict, step: before-acquire, nth: 1}]":       checker.Unknown, // There is no key yet.
	} {
		if c, _ := record(t, "token-lua", "faults="+faults); len(c.With(want)) != len(checker.Properties) {
			t.Errorf("%s: %+v, want all %s", faults, c.Properties, want)
		}
	}
}

func TestHotKeyWorkDistributionAndRate(t *testing.T) {
	_, events := record(t, "atomic", "keys=10", "hot=50%", "requests=2000", "rate=100", "workers=20", "work={median: 10ms, p99: 100ms}")
	var (
		work []time.Duration
		hot  int
		last time.Duration
	)
	for _, e := range events {
		if history.IsProbe(e.Worker) {
			continue
		} else if e.Op == history.Read {
			work = append(work, e.Info().For)
		} else if e.Op == history.Deduct && e.Type == history.Invoke {
			if last = e.T; e.Key == "sku-1" {
				hot++
			}
		}
	}
	slices.Sort(work)
	// The bounds are about four standard errors wide.
	if median, p99 := work[1000], work[1980]; median < 9e6 || median > 11.2e6 || p99 < 70e6 || p99 > 140e6 {
		t.Errorf("work has median %v and p99 %v, want 10ms and 100ms", median, p99)
	}
	if hot < 910 || hot > 1090 || last != 19990*time.Millisecond {
		t.Errorf("%d requests for the hot key and the last at %v, want 1000 and 19.99s", hot, last)
	}
}

func TestFlawsThatOnlyCostTimeTripABaseline(t *testing.T) {
	for _, c := range []struct{ before, after, scenario, settings, problem string }{
		{"sound", "meets-own-key", "lost-reply", "", "the longest stall rose"},
		{"sound", "cancelled-release", "cancel", "", "the longest stall rose"},
		// Each attempt waits out the silent node's timeouts, which a fail-fast client does not.
		{"redsync-fail-fast", "redsync", "calm", "faults=[{do: partition, at: 0s, server: all, nodes: n5, for: 60s}]", "the longest wait rose"},
	} {
		settings := strings.Fields("stock=20")
		if c.settings != "" {
			settings = append(settings, c.settings)
		}
		baseline := run(t, matrix(t, []string{c.before}, []string{c.scenario}, 2, settings...))
		now := run(t, matrix(t, []string{c.after}, []string{c.scenario}, 2, settings...))
		expect(t, &now.Cells[0], "-")
		baseline.Cells[0].Strategy = c.after
		gate := (&results.Demands{Baseline: baseline, Tolerance: results.DefaultTolerance}).Judge(now)
		if !slices.ContainsFunc(gate.Failures, func(f results.Failure) bool { return strings.Contains(f.Problem, c.problem) }) {
			t.Errorf("%s against %s: failures %+v, want %q", c.after, c.before, gate.Failures, c.problem)
		}
	}
}

// The cure for finally-del is a token: the same slip then deletes nothing.
func TestReleaseAfterFailedAttemptIsHarmlessWithAToken(t *testing.T) {
	expect(t, runCell(t, "finally-del", "calm", 3), "ELS")
	expect(t, runCell(t, "finally-token", "calm", 3), "-")
}
