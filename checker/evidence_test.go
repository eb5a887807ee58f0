package checker_test

import (
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
)

const (
	probed  = "900 probe invoke probe; 901 probe ok probe"
	audited = "999 - ok audit left:7"
)

func TestHeldNeedsEvidence(t *testing.T) {
	served := buy(1, 2, "s1.w1", 9) + ";" + buy(3, 4, "s2.w1", 8)
	probes := buy(500, 501, "probe", 9) + ";" + buy(502, 503, "s1.probe", 8)
	refused := func(at, kind, note string) string {
		return strings.NewReplacer("T", at, "K", kind, "X", note).Replace(`T a invoke deduct; T a invoke acquire; T a K acquire note:"X"; T a fail deduct note:"X"`)
	}
	const byChance = "5 - fail fault by_chance:true"
	for _, c := range []struct {
		name     string
		lines    []string
		want     string
		untested bool
	}{
		{"all is there", []string{served}, "held", false},
		{"only probes", []string{probes}, "unknown: nobody was served but the probes", false},
		{"the most telling error", []string{refused("1", "fail", "the_lock_is_busy"), refused("2", "info", "noperm"), refused("3", "info", "context_canceled"), probes},
			"unknown: nobody was served but the probes (noperm)", false},
		{"only cancelled", []string{refused("3", "info", "context_canceled"), probes}, "unknown: nobody was served but the probes", false},
		{"a fault never fired", []string{served, byChance, `6 - fail fault name:"pause"`}, "unknown: a fault never fired: pause", false},
		{"nothing to strike", []string{served, byChance, `6 - fail fault absent:true note:"no_node"`}, "n/a: no node", false},
		{"no fault by chance", []string{served, byChance}, "unknown: no fault fired", true},
		{"no release answered", []string{strings.ReplaceAll(served, "ok release", `info release note:"timed_out"`), byChance},
			"unknown: no release was ever answered (timed out)", false},
		{"an abort", []string{served, hold(7, "a", ""), hold(8, "b", ""), `9 - info abort note:"no_disk"`}, "unknown: no disk", false},
	} {
		r := check(t, timed+`,"stock":{"k":9}`, append(c.lines, probed, audited)...)
		for _, property := range checker.Properties {
			if f := r.Findings[property]; outcome(f) != c.want || f.Untested != c.untested {
				t.Errorf("%s: %s is %q, untested %v; want %q", c.name, property, outcome(f), f.Untested, c.want)
			}
		}
	}
}

func TestEachPropertyNeedsSomethingToCheck(t *testing.T) {
	for _, c := range []struct {
		header, script string
		property       checker.Property
		want           string
	}{
		{bare, "", checker.Exclusion, "unknown: the history has a header but no events"},
		{bare, "1 - info fault", checker.Stock, "unknown: the history has no lock call"},
		{bare, probed, checker.Progress, "unknown: nobody was served"},
		{stocked, "1 - ok audit left:2", checker.Stock, "unknown: nobody was served"},
		{bare, hold(1, "probe", ""), checker.Exclusion, "unknown: nobody got the lock but the probes"},
		{stocked, sale(1, 2, "a", 1) + ";" + hold(3, "probe", ""), checker.Exclusion, "unknown: nobody got the lock but the probes"},
		{bare, hold(5, "a", "until:5") + ";" + hold(6, "probe", "until:9"), checker.Lease, "unknown: no promise to a buyer was still valid on arrival"},
		{bare, hold(1, "a", ""), checker.Handoff, "n/a: not checked"},
		{timed + stocked, sale(1, 2, "a", 1), checker.Handoff, "n/a: no lock"},
		{timed, hold(1, "a", "") + ";" + release(1, "a"), checker.Handoff, "unknown: no lock was released and then taken again"},
		{bare, hold(1, "a", "") + "; 5 probe ok probe; 6 s1.probe invoke probe", checker.Progress, "unknown: a probe has no answer"},
		{bare, hold(1, "a", "") + "; 5 probe invoke probe; 6 probe info probe", checker.Progress, "unknown: a probe's outcome is unknown"},
		// A violation needs no other evidence.
		{bare, hold(1, "probe", "") + ";" + hold(2, "s1.probe", "") + "; 3 - fail fault", checker.Exclusion, "probe got the lock"},
	} {
		if got := outcome(check(t, c.header, c.script).Findings[c.property]); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s is %q, want %q", c.script, c.property, got, c.want)
		}
	}
}
