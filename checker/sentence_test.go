package checker_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

func told(t time.Duration) string { return words.Duration(t) }

func TestSentences(t *testing.T) {
	const epoch = 1798880193e9
	key := func(at, worker, change, node string) string {
		return at + " " + worker + ` ok key name:"` + change + `" node:"` + node + `"`
	}
	stolen := []string{"0 a invoke acquire", key("0", "a", "set", "n1"), "1 a ok acquire until:50", hold(9, "b", "until:60")}
	const promised = "a was promised the lock from 1 ns until 50 ns, but b got it at 9 ns"
	for _, c := range []struct {
		property checker.Property
		lines    []string
		want     string
	}{
		{checker.Exclusion, []string{hold(epoch, "a", ""), hold(epoch+6e6, "b", "")},
			"a got the lock at 0 s; b got it at 6 ms, while a was still inside (times count from the history's first event)"},
		{checker.Exclusion, []string{"0 a invoke acquire; 1234001e6 a ok acquire", hold(1234003e6, "b", "")},
			"a got the lock at 1,234.001 s; b got it at 1,234.003 s, while a was still inside"},
		{checker.Exclusion, []string{hold(1, "a", ""), hold(1, "b", "")}, "a and b both got the lock at 1 ns, and both were still inside afterwards"},
		{checker.Lease, []string{hold(1, "a", "until:3"), hold(4, "b", "until:9"), release(5, "b"), "6 a ok renew until:9"},
			"a got the lock at 1 ns and b got it at 4 ns; yet a renewed it at 6 ns, as if it had held it all along"},
		{checker.Lease, append(stolen, key("5", "c", "delete", "n1")), promised + ", after a DEL from c removed a's key"},
		{checker.Lease, append(stolen, key("4", "b", "set", "n2"), key("5", "b", "delete", "n2")), promised},
		{checker.Stock, []string{"1 a invoke deduct", hold(1, "a", ""), `1 a info fault note:"dozed"; 2 a ok read left:2; 3 a info fault note:"froze"`,
			`20 a invoke command step:"write"; 21 a invoke release; 21 a info fault note:"lost_its_release"; 30 a ok deduct sold:true left:1`, buy(25, 26, "b", 2)},
			"a read 2, froze and wrote 1; meanwhile b held the lock and sold item 2"},
	} {
		if got := outcome(check(t, stocked, c.lines...).Findings[c.property]); got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
	}
}

// Every phrase that a pattern finds in a witness must match an event of the history.
func TestSentencesAreTrueOfTheirHistories(t *testing.T) {
	const worker, moment = `(s\d\.w\d)`, `(\d+ ns|0 s)`
	at := func(op history.Op, kind history.Type) func(history.Event, []string) bool {
		return func(e history.Event, m []string) bool {
			return e.Op == op && e.Type == kind && e.Worker == m[1] && told(e.T) == m[2]
		}
	}
	number := func(op history.Op, plus int64) func(history.Event, []string) bool {
		return func(e history.Event, m []string) bool {
			return e.Op == op && e.Type == history.OK && e.Worker == m[1] && strconv.FormatInt(e.Left+plus, 10) == m[2]
		}
	}
	phrases := map[*regexp.Regexp]func(history.Event, []string) bool{}
	for pattern, matches := range map[string]func(history.Event, []string) bool{
		worker + ` (?:got the lock at|got it at|was promised the lock from|took the lock at) ` + moment: at(history.Acquire, history.OK),
		worker + ` renewed it at ` + moment:                   at(history.Renew, history.OK),
		worker + `'s release at ` + moment:                    at(history.Release, history.Invoke),
		worker + ` had crashed at ` + moment:                  at(history.Crash, history.Info),
		worker + ` (?:had read a stock of|read) (\d+)`:        number(history.Read, 0),
		worker + ` read [^;]* wrote (\d+)`:                    number(history.Deduct, 0),
		worker + ` (?:held the lock and )?sold item (\d+)`:    number(history.Deduct, 1),
		worker + ` was promised [^,]* until ` + moment + `, `: func(e history.Event, m []string) bool { return e.Worker == m[1] && told(e.Until) == m[2] },
		worker + ` [^;]*?(met fault \d+)`:                     func(e history.Event, m []string) bool { return e.Info().Note == m[2] && e.Strikes(m[1]) },
	} {
		phrases[regexp.MustCompile(pattern)] = matches
	}
	found := map[*regexp.Regexp]bool{}
	for seed := range uint64(1000) {
		h := fleet{requests: 8, faults: 0.02 * float64(seed%2), crash: 0.002, intrude: 0.003, leak: 0.3, early: 0.05}.generate(seed)
		if h.Events[len(h.Events)-1].T >= time.Microsecond {
			continue // Its times would be rounded.
		}
		plain, _ := checker.Check(h.packed())
		duties, _ := checker.CheckDuties(h.packed(), checker.Fixed)
		for _, report := range []checker.Report{plain, duties} {
			for _, property := range report.Broken() {
				w := report.Findings[property].Witness
				for pattern, matches := range phrases {
					for _, m := range pattern.FindAllStringSubmatch(w.Sentence, -1) {
						if found[pattern] = true; !slices.ContainsFunc(h.Events, func(e history.Event) bool { return matches(e, m) }) {
							t.Fatalf("seed %d: no event shows %q of %q", seed, m[0], w.Sentence)
						}
					}
				}
				inside := slices.ContainsFunc(holdsOf(h), func(s stay) bool { return s.worker == w.Workers[0] && s.from <= w.At && w.At <= s.to })
				if w.From > w.At || strings.HasSuffix(w.Sentence, "still inside") && !inside {
					t.Fatalf("seed %d: %+v is false", seed, w)
				}
			}
		}
	}
	if len(found) != len(phrases) {
		t.Errorf("only these phrases came up: %v", found)
	}
}
