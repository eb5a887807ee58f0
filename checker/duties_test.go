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

func duties(t *testing.T, kind checker.Kind, lines ...string) checker.Report {
	t.Helper()
	report, err := checker.CheckDuties(parse(t, timed+`,"stock":{"k":9}`, strings.Join(lines, ";")), kind)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func fault(at int, effect, fields string) string {
	return fmt.Sprintf(`%d - info fault effect:%q %s`, at, effect, fields)
}

// buy is a request that has the lock from one time to another, and sells the item that it read.
func buy(from, to int, worker string, read int) string {
	return fmt.Sprintf("%d %s invoke deduct; %s; %[1]d %[2]s ok read left:%[4]d; %s; %d %[2]s ok deduct sold:true left:%[7]d",
		from, worker, hold(from, worker, fmt.Sprint("until:", from+100)), read, release(to, worker), to, read-1)
}

func TestExcusesForExclusion(t *testing.T) {
	const fixed, renewing = checker.Fixed, checker.Renewing
	first := hold(100, "s1.w1", "until:200")
	second := func(at int) string { return hold(at, "s2.w1", fmt.Sprint("until:", at+100)) }
	for _, c := range []struct {
		name    string
		kind    checker.Kind
		lines   []string
		excused bool
	}{
		{"just under half the TTL", fixed, []string{first, second(149)}, false},
		{"half the TTL", fixed, []string{first, second(150)}, true},
		{"a lease that began long before its reply", fixed, []string{hold(100, "s1.w1", "until:151"), second(101)}, true},
		{"the later hold's lease did", fixed, []string{first, hold(101, "s2.w1", "until:151")}, true},
		{"no promise, after a chain of faults", fixed, []string{"0 s1.w1 invoke acquire", fault(40, "stops", `server:"s1" for:20`),
			`95 - info link name:"held" server:"s1" for:26`, "100 s1.w1 ok acquire", second(101)}, true},
		{"no promise, and a broken chain", fixed, []string{"0 s1.w1 invoke acquire", fault(40, "stops", `server:"s1" for:20`),
			`95 - info link name:"held" server:"s1" for:25`, "100 s1.w1 ok acquire", second(101)}, false},
		{"no promise, and a key lost just before the reply", fixed, []string{"90 s1.w1 invoke acquire", fault(99, "forgets", ""), "100 s1.w1 ok acquire", second(101)}, true},
		{"long work", renewing, []string{first, fault(100, "slows", `server:"s1" for:500`), second(400)}, false},
		{"a third of the TTL", renewing, []string{first, fault(100, "stops", `server:"s1" for:20`), fault(150, "delays", `node:"n1" for:14`), second(400)}, true},
		{"faults that overlap count once", renewing, []string{first, fault(100, "stops", `server:"s1" for:20`), fault(110, "delays", `node:"n1" for:20`), second(400)}, false},
		{"a third server's pause", renewing, []string{first, fault(100, "stops", `server:"s3" for:200`), second(400)}, false},
		{"the store's trouble", renewing, []string{first, fault(100, "delays", `server:"s1" node:"store" for:200`), second(400)}, false},
		{"a pause during an earlier hold", renewing, []string{fault(0, "stops", `server:"s1" for:99`), first, second(400)}, false},
		{"one failure", renewing, []string{first, fault(130, "fails", `server:"s1"`), second(400)}, false},
		{"two failures", renewing, []string{first, fault(130, "fails", `server:"s1"`), "160 s1 info fault effect:\"fails\"", second(400)}, true},
		{"a node forgets", renewing, []string{first, fault(101, "forgets", `node:"n1"`), second(102)}, true},
		{"a node forgot earlier", fixed, []string{fault(99, "forgets", `node:"n1"`), first, second(102)}, false},
		{"two clash inside one long excused hold", fixed, []string{first, second(300), hold(301, "s3.w1", "until:401")}, false},
	} {
		f := duties(t, c.kind, c.lines...).Findings[checker.Exclusion]
		if f.Excused != c.excused || (f.Verdict == checker.Broken) == c.excused {
			t.Errorf("%s: %s, excused %v; want excused %v", c.name, outcome(f), f.Excused, c.excused)
		}
	}
}

func TestExcusesForStock(t *testing.T) {
	// The slow hold outlasts its lease, and then undoes a sale.
	slow := buy(100, 300, "s1.w1", 8) + ";" + buy(210, 220, "s2.w1", 8) + ";" + buy(230, 240, "s2.w1", 7)
	calm := buy(1, 2, "s1.w1", 9)
	audit := func(left int) string { return fmt.Sprint("999 - ok audit left:", left) }
	store := `node:"store" server:"s1" for:50`
	for _, c := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"an excused clash", []string{calm, slow, buy(310, 320, "s3.w1", 7), audit(6)}, "held"},
		{"an error before it", []string{calm, buy(3, 4, "s3.w1", 9), slow, audit(7)}, "s1.w1 read 9 and wrote 8; later s3.w1 held the lock and sold item 9"},
		{"an error after it", []string{calm, slow, buy(310, 320, "s3.w1", 7), buy(330, 340, "s2.w1", 7), audit(6)},
			"s3.w1 read 7 and wrote 6; later s2.w1 held the lock and sold item 7"},
		{"an audit after it", []string{calm, slow, buy(310, 320, "s3.w1", 7), audit(7)},
			"s3.w1 sold item 7, leaving 6 at 320 ns; yet afterwards the audit found 7 left, so the stock went up"},
		{"a write after the release, however long the pause", []string{
			"1 s1.w1 invoke deduct", hold(1, "s1.w1", "until:101"), "1 s1.w1 ok read left:9", release(2, "s1.w1"), fault(2, "stops", `server:"s1" for:200 note:"froze"`),
			buy(10, 20, "s2.w1", 9), "202 s1.w1 ok deduct sold:true left:8", audit(8)},
			"s1.w1 read 9, froze and wrote 8; meanwhile s2.w1 held the lock and sold item 9"},
		{"a late write", []string{calm, fault(2, "delays", store), buy(10, 20, "s2.w1", 8), buy(70, 80, "s2.w1", 8), audit(7)}, "held"},
		{"an error long after a late write", []string{calm, fault(2, "delays", store), buy(70, 80, "s2.w1", 8), buy(90, 95, "s3.w1", 8), audit(7)},
			"s2.w1 read 8 and wrote 7; later s3.w1 held the lock and sold item 8"},
	} {
		r := duties(t, checker.Fixed, c.lines...)
		if got := outcome(r.Findings[checker.Stock]); got != c.want || (r.Counts == checker.Counts{}) != (c.want == "held") {
			t.Errorf("%s: %q with %+v, want %q", c.name, got, r.Counts, c.want)
		}
		fenced := duties(t, checker.Fenced, c.lines...).Findings
		if fenced[checker.Stock].Verdict != checker.Broken || fenced[checker.Exclusion].Verdict != checker.NotApplicable || fenced[checker.Lease].Verdict != checker.NotApplicable {
			t.Errorf("%s: a fenced strategy gets %+v", c.name, fenced)
		}
	}
}

func TestDutiesNeedAKindAndItsTTL(t *testing.T) {
	for kind, want := range map[checker.Kind]string{"fixd": `did you mean "fixed"?`, checker.Renewing: `no "ttl"`} {
		if _, err := checker.CheckDuties(parse(t, bare, hold(1, "a", "")), kind); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", kind, err, want)
		}
	}
}

// excuse works out, from all of a history's events, whether a hold is excused at a moment.
func excuse(h *draft, kind checker.Kind, hold stay, moment time.Duration) (exclusion, lease bool) {
	var hindrances [][2]time.Duration
	var failures [][2]time.Duration
	for _, e := range h.Events {
		if from, to, server, ok := hindrance(e); ok && (server == "" || server == hold.worker[:2]) {
			hindrances = append(hindrances, [2]time.Duration{from, to})
			if e.Info().Effect == history.Fails {
				failures = append(failures, [2]time.Duration{from, to})
			}
		}
	}
	acquired := h.Events[hold.first]
	start := min(hold.from, acquired.Until-ttl)
	waits := callsOf(h, history.Acquire)
	invoked := waits[slices.IndexFunc(waits, func(w stay) bool { return w.last == hold.first })].from
	if !acquired.HasUntil {
		start = hold.from
		for range hindrances {
			for _, s := range hindrances {
				if s[0] < start && start-s[1] < ttl/10 {
					start = s[0]
				}
			}
		}
		start = max(start, invoked)
	}
	earliestLoss := max(start-ttl/10+1, invoked)
	lease = slices.ContainsFunc(h.Events, func(e history.Event) bool {
		return e.Info().Effect == history.Forgets && earliestLoss <= e.T && e.T <= hold.to
	})
	if kind == checker.Fixed {
		return lease || moment-start >= ttl/2, lease
	}
	covered := 0
	for tick := start; tick < moment; tick++ {
		if slices.ContainsFunc(hindrances, func(s [2]time.Duration) bool { return s[0] <= tick && tick < s[1] }) {
			covered++
		}
	}
	failures = slices.DeleteFunc(failures, func(s [2]time.Duration) bool { return s[1] < start || s[0] > moment })
	return lease || covered >= ttl/3 || len(failures) >= 2, lease
}

func TestDutiesAgreeWithEveryPairOfHolds(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1500) {
		kind := []checker.Kind{checker.Fixed, checker.Renewing}[seed%2]
		h := fleet{requests: 12, faults: 0.04, crash: 0.001, intrude: 0.002}.generate(seed)
		// The first hold to enter in a clash with no excuse.
		intruder := map[checker.Property]*stay{}
		holds, hidden := holdsOf(h), false
		for i, second := range holds {
			for _, first := range holds[:i] {
				if first.last < second.first {
					continue
				}
				exclusion1, lease1 := excuse(h, kind, first, second.from)
				exclusion2, lease2 := excuse(h, kind, second, second.from)
				if exclusion1 || exclusion2 {
					hidden = hidden || intruder[checker.Exclusion] == nil
				} else if intruder[checker.Exclusion] == nil {
					intruder[checker.Exclusion] = &second
				}
				if !lease1 && !lease2 && intruder[checker.Lease] == nil &&
					min(lastPromise(h.Events[first.first:]), lastPromise(h.Events[second.first:])) > second.from {
					intruder[checker.Lease] = &second
				}
			}
		}
		report, err := checker.CheckDuties(h.packed(), kind)
		for _, property := range []checker.Property{checker.Exclusion, checker.Lease} {
			f, want := report.Findings[property], intruder[property]
			if w := f.Witness; err != nil || (w == nil) != (want == nil) ||
				w != nil && (w.Workers[1] != want.worker || property == checker.Exclusion && w.At != want.from) {
				t.Fatalf("seed %d, %s: %s is %s, %v; want a clash at %+v", seed, kind, property, outcome(f), err, want)
			} else if f.Excused {
				seen[fmt.Sprint(kind, property, " excused")]++
			} else if w != nil && hidden {
				seen[fmt.Sprint(kind, property, " broken beside an excused clash")]++
			}
		}
	}
	if len(seen) != 8 {
		t.Errorf("the histories lack some cases: %v", seen)
	}
}

func TestOnlyAFlawedLockFailsItsDutyOfStock(t *testing.T) {
	var excused, caughtLater int
	for seed := range uint64(1000) {
		report, err := checker.CheckDuties(fleet{requests: 20, faults: 0.01, crash: 0.001}.generate(seed).packed(), checker.Fixed)
		if err != nil || report.Broken() != nil {
			t.Fatalf("seed %d: a correct lock breaks %v, %v: %s", seed, report.Broken(), err, outcome(report.Findings[checker.Stock]))
		} else if report.Findings[checker.Stock].Excused {
			excused++
		}

		// An early release must be caught exactly when it loses an update, if no holds clash.
		h := fleet{requests: 40, early: 0.1}.generate(seed)
		plain, _ := checker.Check(h.packed())
		report, _ = checker.CheckDuties(h.packed(), checker.Fixed)
		clash, caught := plain.Findings[checker.Exclusion].Witness, report.Findings[checker.Stock].Witness
		if clash == nil && (caught == nil) != (plain.Findings[checker.Stock].Witness == nil) {
			t.Fatalf("seed %d: stock is %s, but as a duty %s", seed, outcome(plain.Findings[checker.Stock]), outcome(report.Findings[checker.Stock]))
		} else if clash != nil && caught != nil && caught.From > clash.At {
			caughtLater++
		}
	}
	if excused < 100 || caughtLater < 100 {
		t.Errorf("only %d histories had an excused error, and %d an error after an excused clash", excused, caughtLater)
	}
}
