package checker_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
)

// The headers of the tests' histories. The key is k.
const (
	bare    = ""
	stocked = `,"stock":{"k":2}`
	// timed has the times of the simulator, a TTL of 100 and a handoff limit of 50.
	timed = `,"simulated":true,"ttl":100,"handoff":50`
)

// parse reads a history from lines of "time worker type op field:value...". The
// worker "-" is none, and an underscore in a value is a space.
func parse(t *testing.T, header, script string) *history.History {
	t.Helper()
	text := `{"format":"lockbench-history","version":1` + header + `}`
	for line := range strings.SplitSeq(script, ";") {
		f := strings.Fields(line)
		if len(f) == 0 {
			continue
		}
		text += fmt.Sprintf("\n"+`{"t":%s,"worker":%q,"type":%q,"op":%q`, f[0], strings.TrimPrefix(f[1], "-"), f[2], f[3])
		if !strings.Contains(line, "key:") {
			text += `,"key":"k"`
		}
		for _, field := range f[4:] {
			name, value, _ := strings.Cut(field, ":")
			text += fmt.Sprintf(`,%q:%s`, name, strings.ReplaceAll(value, "_", " "))
		}
		text += "}"
	}
	h, err := history.Decode(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func hold(at int, worker, fields string) string {
	return fmt.Sprintf("%d %s invoke acquire; %[1]d %[2]s ok acquire %s", at, worker, fields)
}

func release(at int, worker string) string {
	return fmt.Sprintf("%d %s invoke release; %[1]d %[2]s ok release", at, worker)
}

// outcome is a finding's witness if it has one, and otherwise its verdict and reason.
func outcome(f checker.Finding) string {
	if f.Witness != nil {
		return f.Witness.Sentence
	}
	return strings.TrimSuffix(string(f.Verdict)+": "+f.Reason, ": ")
}

func sale(from, to int, worker string, left int) string {
	return fmt.Sprintf("%d %s invoke deduct; %d %[2]s ok deduct sold:true left:%[4]d", from, worker, to, left)
}

func check(t *testing.T, header string, lines ...string) checker.Report {
	t.Helper()
	report, err := checker.Check(parse(t, header, strings.Join(lines, ";")))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestLocks(t *testing.T) {
	const held, broken, na = checker.Held, checker.Broken, checker.NotApplicable
	for _, c := range []struct {
		name             string
		lines            []string
		exclusion, lease checker.Verdict
	}{
		{"in turn, at one instant", []string{hold(1, "a", "until:9"), release(2, "a"), hold(2, "b", "until:9")}, held, held},
		{"out of turn, at one instant", []string{hold(1, "a", "until:9"), hold(2, "b", "until:9"), release(2, "a")}, broken, broken},
		{"at the instant of expiry", []string{hold(1, "a", "until:5"), hold(5, "b", "until:9")}, broken, held},
		{"just before expiry", []string{hold(1, "a", "until:5"), hold(4, "b", "until:9")}, broken, broken},
		{"renewed in time", []string{hold(1, "a", "until:5"), "4 a ok renew until:8", hold(6, "b", "until:9")}, broken, broken},
		{"renewal of an ended hold", []string{hold(1, "a", "until:5"), release(2, "a"), "3 a ok renew until:8", hold(4, "b", "until:9")}, held, held},
		{"renewal of an earlier hold", []string{hold(1, "a", "until:2 hold:1"), release(2, "a"), hold(3, "a", "until:5 hold:2"), "4 a ok renew until:9 hold:1", hold(6, "b", "until:9")}, broken, held},
		{"a renewal hides a gap", []string{hold(1, "a", "until:3"), hold(4, "b", "until:9"), release(5, "b"), "6 a ok renew until:9"}, broken, broken},
		{"a renewal that came too late hides nothing", []string{hold(1, "a", "until:3"), hold(4, "b", "until:9"), release(5, "b"), "6 a ok renew until:6"}, broken, held},
		{"an empty promise, renewed", []string{hold(1, "a", "until:5"), hold(3, "b", "until:3"), "6 b ok renew until:9"}, broken, broken},
		{"an empty promise", []string{hold(1, "a", "until:9"), hold(3, "b", "until:3")}, broken, held},
		{"a crash ends the hold", []string{hold(1, "a", `until:"release"`), "2 a info crash", hold(3, "b", "until:9")}, held, held},
		{"no expiry", []string{hold(1, "a", `until:"release"`), hold(99, "b", "until:100")}, broken, broken},
		{"no promises", []string{hold(1, "a", ""), hold(2, "b", "")}, broken, na},
		{"other keys", []string{hold(1, "a", "until:9"), `2 b invoke acquire key:"j"; 2 b ok acquire key:"j" until:9`}, held, held},
		{"re-entry, all released", []string{hold(1, "a", "until:9"), hold(2, "a", "until:9"), release(3, "a"), release(3, "a"), hold(4, "b", "until:9")}, held, held},
		{"re-entry, one left", []string{hold(1, "a", "until:9"), hold(2, "a", "until:9"), release(3, "a"), hold(4, "b", "until:9")}, broken, broken},
		{"an unknown acquire is not inside", []string{"1 a invoke acquire; 2 a info acquire", hold(3, "b", "until:9"), release(4, "a")}, held, held},
		{"nobody got it", []string{"1 a invoke acquire; 2 a fail acquire"}, checker.Unknown, checker.Unknown},
	} {
		r := check(t, `,"simulated":true`, c.lines...)
		if e, l := r.Findings[checker.Exclusion], r.Findings[checker.Lease]; e.Verdict != c.exclusion || l.Verdict != c.lease {
			t.Errorf("%s: exclusion %s and lease %s, want %s and %s", c.name, e.Verdict, l.Verdict, c.exclusion, c.lease)
		} else if r.Findings[checker.Stock].Verdict != na || r.Findings[checker.Progress].Verdict != na {
			t.Errorf("%s: %+v, want no verdict on stock or progress", c.name, r.Findings)
		}
	}
}

func TestStock(t *testing.T) {
	audit := func(left int) string { return fmt.Sprintf("99 - ok audit left:%d", left) }
	for _, c := range []struct {
		name   string
		lines  []string
		counts checker.Counts
		// want is a verdict, or the witness of a broken one.
		want string
	}{
		{"in order", []string{sale(1, 2, "a", 1), sale(3, 4, "b", 0), "5 a invoke deduct; 6 a ok deduct sold:false", audit(0)}, checker.Counts{}, "held"},
		{"answers overtake", []string{sale(1, 9, "a", 1), sale(2, 3, "b", 0), audit(0)}, checker.Counts{}, "held"},
		{"sold twice", []string{sale(1, 9, "a", 1), sale(2, 3, "b", 1), sale(10, 11, "b", 0), audit(0)},
			checker.Counts{Oversold: 1, LostUpdates: 1}, "a sold item 2; meanwhile b sold item 2 too"},
		{"errors cancel out", []string{sale(1, 2, "a", 0), sale(3, 4, "b", 1), audit(0)},
			checker.Counts{}, "a sold item 1, leaving 0 at 2 ns; yet afterwards b sold item 2, leaving 1, so the stock went up"},
		{"sold out too soon", []string{sale(1, 2, "a", 1), "3 b invoke deduct; 4 b ok deduct sold:false", audit(1)},
			checker.Counts{}, `b was told "sold out" at 4 ns; yet afterwards the audit found 1 left, so the stock went up`},
		{"vanished", []string{sale(1, 2, "a", 1), audit(0)}, checker.Counts{Vanished: 1}, "the audit found 0 left, but no sale accounts for item 1"},
		{"below zero", []string{sale(1, 2, "a", 1), sale(3, 4, "a", 0), sale(5, 6, "a", -1), audit(-1)},
			checker.Counts{Oversold: 1}, "a sold item 0, leaving -1, although the stock cannot fall below zero"},
		{"unknown landed", []string{"1 b invoke deduct; 2 b info deduct", sale(3, 4, "a", 1), audit(0)}, checker.Counts{}, "held"},
		{"unknown did not land", []string{"1 b invoke deduct; 2 b info deduct", sale(3, 4, "a", 1), audit(1)}, checker.Counts{}, "held"},
		{"crashed holder", []string{"1 b invoke deduct", hold(1, "b", ""), "2 b info crash", sale(3, 4, "a", 0), audit(0)}, checker.Counts{}, "held"},
		{"crashed waiter", []string{"1 b invoke deduct; 1 b invoke acquire; 2 b info crash", sale(3, 4, "a", 0), audit(0)},
			checker.Counts{Vanished: 1}, "a sold item 1, leaving 0, but no sale accounts for item 2"},
		{"cut short", []string{sale(1, 2, "a", 1)}, checker.Counts{}, "unknown"},
		{"audited too soon", []string{"0 - ok audit left:2", sale(1, 2, "a", 1)}, checker.Counts{}, "unknown"},
		{"nobody served", []string{"1 a invoke deduct; 2 a fail deduct", audit(2)}, checker.Counts{}, "unknown"},
		{"fault never fired", []string{sale(1, 2, "a", 1), "3 - fail fault", audit(1)}, checker.Counts{}, "unknown"},
		{"nothing to strike", []string{sale(1, 2, "a", 1), "3 - fail fault absent:true", audit(1)}, checker.Counts{}, "n/a"},
		{"the harness failed", []string{sale(1, 2, "a", 1), sale(3, 4, "a", 1), "5 - info abort"}, checker.Counts{}, "unknown"},
	} {
		r := check(t, stocked, c.lines...)
		got := string(r.Findings[checker.Stock].Verdict)
		if w := r.Findings[checker.Stock].Witness; w != nil {
			got = w.Sentence
		}
		if got != c.want || r.Counts != c.counts {
			t.Errorf("%s: %q with %+v, want %q with %+v", c.name, got, r.Counts, c.want, c.counts)
		}
	}
}

// The late sale belongs to the first window, and all that contradicts it to the third.
func TestStockCarriesOrderAcrossWindows(t *testing.T) {
	h := shop{workers: 1, requests: 200, stock: 200, unlocked: true}.generate(1)
	late := h.Events[:2]
	late[0].Worker, late[1].Worker = "late", "late"
	h.Events = append(append(h.Events[2:400:400], late...), h.Events[400])
	for i := range h.Events {
		h.Events[i].T = time.Duration(i)
	}
	if r, err := checker.Check(h.packed()); err != nil || r.Findings[checker.Stock].Verdict != checker.Broken {
		t.Errorf("stock is %+v, %v; want broken", r.Findings[checker.Stock], err)
	}
}

// A long history is cut into windows of 31 holds, and those are dealt to the cores 128 at a time.
func TestOverlapIsFoundAtEveryCut(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for _, at := range []int{0, 29, 30, 31, 32, 3967, 3968, 3969, 7935, 7936, 7937, 7998} {
		h := &history.History{}
		add := func(hold int, kind history.Type, op history.Op) {
			h.Events.Append(history.Event{T: time.Duration(h.Events.Len()), Worker: fmt.Sprint(hold), Key: "k", Type: kind, Op: op})
		}
		for hold := range 8000 {
			add(hold, history.Invoke, history.Acquire)
			add(hold, history.OK, history.Acquire)
			if hold != at {
				add(hold, history.Invoke, history.Release)
			}
			if hold == at+1 {
				add(at, history.Invoke, history.Release)
			}
		}
		r, err := checker.Check(h)
		if w := r.Findings[checker.Exclusion].Witness; err != nil || w == nil || fmt.Sprint(w.Workers) != fmt.Sprint([]int{at, at + 1}) {
			t.Errorf("an overlap after hold %d gave %+v, %v", at, w, err)
		}
	}
}

func TestCost(t *testing.T) {
	got := check(t, stocked,
		"10 a invoke deduct; 10 a invoke acquire; 11 a invoke command; 15 a ok acquire until:14; 16 a invoke release",
		"12 b invoke deduct; 12 b invoke acquire; 13 b invoke command; 20 b fail acquire; 20 b fail deduct",
		"30 a ok deduct sold:true left:1",
		"100 a invoke deduct; 105 a info deduct", // The idle time before it is no stall.
		"200 probe invoke deduct; 201 probe invoke command; 250 probe ok deduct sold:true left:0",
		"250 s1.probe invoke deduct; 250 s1.probe invoke acquire; 251 s1.probe invoke command; 300 s1.probe fail acquire; 300 s1.probe fail deduct",
	).Cost
	want := checker.Cost{Served: 1, Sales: 1, TurnedAway: 1, Uncertain: 1, ExpiredOnArrival: 1, RoundTrips: 2, LongestStall: 20, LongestWait: 8, Elapsed: 290}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestContradictionsAreRefusedWithTheirLine(t *testing.T) {
	for script, want := range map[string]string{
		"1 a ok acquire":                                                                 "line 2: \"a\" gets an answer to acquire",
		"1 a ok deduct sold:false":                                                       "line 2: \"a\" gets an answer to deduct",
		"2 a invoke deduct; 1 a fail deduct":                                             "line 3: \"a\" gets an answer to deduct",
		"1 a invoke release":                                                             "line 2: \"a\" releases \"k\", which it does not hold",
		hold(1, "a", "") + "; 2 b invoke release":                                        "line 4: \"b\" releases",
		hold(1, "a", "") + "; 2 a ok release":                                            "line 4: \"a\" gets an answer to release",
		"1 a invoke deduct; 2 a invoke deduct":                                           "line 3: \"a\" invokes deduct on \"k\" again, but its call on line 2",
		"1 a invoke acquire; 2 a info crash; 3 a ok acquire":                             "line 4: \"a\" gets an answer",
		"1 a ok renew until:5":                                                           "line 2: \"a\" renews",
		"1 a ok renew until:5; " + hold(1, "a", ""):                                      "line 2: \"a\" renews",
		"1 a invoke audit; 2 a invoke audit":                                             "line 3: \"a\" invokes audit on \"k\" again",
		hold(1798879524e9, "a", "until:1798879534"):                                      `line 3: "until" seems to be in seconds`,
		hold(1798879524e9, "a", "until:1798879534000"):                                   `line 3: "until" seems to be in milliseconds`,
		hold(1798879524e9, "a", "") + "; 1798879525e9 a ok renew until:1798879534000000": `line 4: "until" seems to be in microseconds`,
		hold(1798879524e3, "a", "until:1798879534e9"):                                    `line 3: "t" seems to be in milliseconds`,
		`1 a invoke deduct key:"j"`:                                                      "line 2: the header gives no stock for \"j\"",
	} {
		_, err := checker.Check(parse(t, stocked, script))
		if _, placed := errors.AsType[*history.LineError](err); !placed || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", script, err, want)
		}
	}
}

func TestAHeaderThatLacksWhatTheEventsNeedIsRefused(t *testing.T) {
	for header, want := range map[string]string{
		`,"inventory":{"k":2}`:    `line 2: the header has no "stock"`,
		stocked + `,"handoff":50`: `line 1: the header gives no "ttl"`,
	} {
		if _, err := checker.Check(parse(t, header, sale(1, 2, "a", 1))); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", header, err, want)
		}
	}
}

// FuzzCheck feeds the checker whatever the reader accepts.
func FuzzCheck(f *testing.F) {
	for seed := range uint64(4) {
		var text strings.Builder
		s := shop{workers: 3, requests: 4, stock: 3, intrude: 0.3, stale: 0.5, garble: 0.3, unknown: 0.2, crash: 0.05, ttl: 8}
		if err := s.generate(seed).packed().Write(&text); err != nil {
			f.Fatal(err)
		}
		f.Add(text.String() + `{"t":999,"worker":"probe","type":"fail","op":"probe","key":"k"}`)
	}
	for seed := range uint64(4) {
		var text strings.Builder
		if err := (fleet{requests: 4, faults: 0.02, crash: 0.001, intrude: 0.02, leak: 0.2}).generate(seed).packed().Write(&text); err != nil {
			f.Fatal(err)
		}
		f.Add(text.String() + `{"t":9999,"worker":"s1.w1","type":"info","op":"stall","key":"k","for":50}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h, err := history.Decode(strings.NewReader(text))
		if err != nil {
			return
		}
		report, _ := checker.Check(h)
		duties, _ := checker.CheckDuties(h, checker.Renewing)
		for _, r := range []checker.Report{report, duties} {
			for _, property := range r.Broken() {
				if w := r.Findings[property].Witness; w == nil || w.Sentence == "" || report.Findings[property].Verdict != checker.Broken {
					t.Errorf("%s is broken with witness %v, and %s without excuses", property, w, report.Findings[property].Verdict)
				}
			}
		}
	})
}
