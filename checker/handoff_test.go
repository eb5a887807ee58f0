package checker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
)

// Each case gives the last time at which s2.w1, waiting from 5, may get the lock.
// The TTL is 100 and the limit 50.
func TestHandoffAllowances(t *testing.T) {
	took := "0 s1.w1 invoke deduct;" + hold(0, "s1.w1", "until:100")
	freed := took + ";" + release(10, "s1.w1")
	for _, c := range []struct {
		name   string
		lines  []string
		latest int
	}{
		{"a release", []string{freed}, 60},
		{"a short delay", []string{freed, `8 s2.w1 info fault effect:"delays" for:5`}, 63},
		{"slow work", []string{freed, fault(20, "slows", `server:"s2" for:300`)}, 60},
		{"its own partition", []string{freed, fault(20, "fails", `server:"s2" for:300`)}, 370},
		{"its own traffic held", []string{freed, `320 - info link name:"held" server:"s2" for:300`}, 370},
		{"a node's errors", []string{freed, fault(20, "fails", `node:"n1" for:300`)}, 370},
		{"another's partition", []string{freed, fault(20, "fails", `server:"s3" for:300`)}, 170},
		{"another's short partition", []string{freed, fault(20, "fails", `server:"s3" for:5`)}, 75},
		{"another's short pause", []string{freed, fault(20, "stops", `server:"s3" for:5`)}, 170},
		{"the holder's crash", []string{took, "10 s1.w1 info crash"}, 250},
		{"a waiter's crash", []string{freed, "15 s3.w1 invoke acquire; 20 s3.w1 info crash"}, 170},
		{"an idle worker's crash", []string{freed, "20 s1.w1 info crash"}, 60},
		{"a failed release", []string{took, "10 s1.w1 invoke release; 12 s1.w1 fail release"}, 162},
		{"an unanswered release", []string{took, "10 s1.w1 invoke release"}, 160},
		{"an unknown acquire", []string{freed, "15 s3.w1 invoke acquire; 20 s3.w1 info acquire"}, 170},
		{"a refused acquire", []string{freed, "15 s3.w1 invoke acquire; 20 s3.w1 fail acquire"}, 60},
		{"another's stray key", []string{freed, `8 s3.w1 info link name:"unsure" server:"s3"`}, 158},
		{"its own pause beside a stray key", []string{freed, `8 s3.w1 info link name:"unsure" server:"s3"`, fault(20, "stops", `server:"s2" for:300`)}, 470},
		{"a stray key of another item", []string{freed, `8 s3.w1 info link name:"unsure" server:"s3" key:"j"`}, 60},
		{"a stray key that a release then freed", []string{freed, `8 s1.w1 info link name:"unsure" server:"s1"`}, 60},
		{"a stray key written after the release", []string{freed, `20 s1.w1 info link name:"unsure" server:"s1"`}, 170},
		{"a node forgets", []string{freed, fault(20, "forgets", `node:"n1"`)}, 170},
		{"its own subscription breaks", []string{freed, `8 - info link name:"deaf" server:"s2"`}, 158},
		{"another's subscription breaks", []string{freed, `8 - info link name:"deaf" server:"s3"`}, 60},
	} {
		for at, want := range map[int]checker.Verdict{c.latest: checker.Held, c.latest + 1: checker.Broken} {
			lines := append(c.lines, fmt.Sprintf("5 s2.w1 invoke deduct; 5 s2.w1 invoke acquire; %d s2.w1 ok acquire", at),
				release(at, "s2.w1"), fmt.Sprint(at, " s2.w1 ok deduct sold:false"), hold(999, "probe", ""))
			if f := check(t, timed+stocked, lines...).Findings[checker.Handoff]; f.Verdict != want {
				t.Errorf("%s, lock at %d: %s, want %s", c.name, at, outcome(f), want)
			}
		}
	}
}

func TestHandoffWitness(t *testing.T) {
	const waited = "b waited for %s, from %s to 300 ns, for a lock that should have been free: "
	for script, want := range map[string]string{
		"": fmt.Sprintf(waited, "295 ns", "5 ns") + "nobody had held it yet",
		hold(0, "a", "") + `; 0 a ok key name:"set" node:"n1" until:100;` + release(10, "a"): fmt.Sprintf(waited, "290 ns", "10 ns") +
			"a's release at 10 ns reported success; the key that a set at 0 s was still on n1",
		hold(0, "a", `until:"release"`) + "; 10 a info crash": fmt.Sprintf(waited, "190 ns", "110 ns") + "a had crashed at 10 ns, a whole TTL or more before",
	} {
		if got := outcome(check(t, timed, script, "5 b invoke acquire; 300 b fail acquire").Findings[checker.Handoff]); got != want {
			t.Errorf("%s:\n got %s\nwant %s", script, got, want)
		}
	}
}

// allowed lists every span in which a server's waiters may be kept waiting.
func allowed(h *draft, server string) (spans [][2]time.Duration) {
	add := func(from, to time.Duration) { spans = append(spans, [2]time.Duration{from, to}) }
	var runningOut [][2]time.Duration
	runOut := func(from, to time.Duration) { runningOut = append(runningOut, [2]time.Duration{from, to}) }
	for _, s := range holdsOf(h) {
		if add(s.from, s.to); h.Events[s.last].Op == history.Crash {
			runOut(s.to, max(s.to, lastPromise(h.Events[s.first:]))+ttl)
		}
	}
	for _, s := range callsOf(h, history.Acquire) {
		if h.Events[s.last].Type == history.Info {
			runOut(s.to, s.to+ttl)
		}
	}
	releases, requests := callsOf(h, history.Release), callsOf(h, history.Deduct)
	for _, s := range releases {
		if h.Events[s.last].Type != history.OK {
			runOut(s.from, s.to+ttl)
		}
	}
	for i, e := range h.Events {
		from, to, victim, hinders := hindrance(e)
		switch d := e.Info(); {
		case d.Effect == history.Forgets, d.Name == history.LinkDeaf && victim == server:
			add(e.T, e.T+ttl)
		case d.Name == history.LinkUnsure && d.Node != "store":
			until := e.T + ttl
			for _, r := range releases {
				if r.worker == e.Worker && r.first > i && h.Events[r.last].Type == history.OK &&
					slices.ContainsFunc(requests, func(q stay) bool { return q.worker == e.Worker && q.first < i && r.first < q.last }) {
					until = min(until, r.to)
				}
			}
			runOut(e.T, until)
		case hinders:
			if victim != "" && victim != server {
				to = min(to, from+ttl)
			}
			if add(from, to); d.Effect == history.Stops {
				add(from, from+ttl)
			}
		}
	}
	for _, e := range h.Events {
		if from, to, victim, hinders := hindrance(e); hinders && victim == server &&
			slices.ContainsFunc(runningOut, func(s [2]time.Duration) bool { return s[0] <= to && from <= s[1] }) {
			add(from, to+ttl)
		}
	}
	return append(spans, runningOut...)
}

func TestHandoffAgreesWithATrialOfEveryMoment(t *testing.T) {
	var broken, excused int
	for seed := range uint64(600) {
		h := fleet{requests: 8, faults: 0.015, crash: 0.001, leak: 0.15}.generate(seed)
		first, longWait := time.Duration(-1), false
		for _, w := range callsOf(h, history.Acquire) {
			spans := allowed(h, w.worker[:2])
			for from := w.from; from+h.Handoff < w.to && (first < 0 || from < first); from++ {
				longWait = true
				if !slices.ContainsFunc(spans, func(s [2]time.Duration) bool { return s[1] > from && s[0] <= from+h.Handoff }) {
					first = from
				}
			}
		}
		report, err := checker.Check(h.packed())
		f := report.Findings[checker.Handoff]
		if err != nil || (f.Witness != nil) != (first >= 0) || first >= 0 && !strings.Contains(f.Witness.Sentence, "from "+told(first)+" to") {
			t.Fatalf("seed %d: %s, %v; want a first stretch from %d", seed, outcome(f), err, first)
		}
		if first >= 0 {
			broken++
		} else if longWait {
			excused++
		}
	}
	if broken < 100 || excused < 100 {
		t.Errorf("only %d histories broke handoff, and %d had a long wait that did not", broken, excused)
	}
}
