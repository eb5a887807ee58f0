package checker_test

import (
	"testing"

	"github.com/lockbench/lockbench/checker"
)

func TestProgress(t *testing.T) {
	const (
		failed   = "500 probe invoke probe; 600 probe fail probe"
		newcomer = "a newcomer tried for 100 ns and was not served"
		stall    = "400 s2.w1 info stall for:300"
		stalled  = "for 300 ns buyers kept trying and none was served, with s2.w1 waiting longest"
		crashed  = `2 - info fault server:"s1" note:"crashed"; 2 s1.w1 info crash; 50 - info fault server:"s1" note:"froze"`
	)
	worked := hold(0, "a", "") + ";" + release(0, "a")
	set := func(until string) string {
		return `1 s1.w1 invoke acquire; 1 s1.w1 ok key name:"set" node:"n1" until:` + until
	}
	for _, c := range []struct {
		name    string
		lines   []string
		want    string
		forGood bool
	}{
		{"all are served", []string{worked, probed, "902 s1.probe ok probe"}, "held", false},
		{"the newcomer is not", []string{worked, failed + ` note:"noscript"`}, newcomer + " (noscript)", false},
		{"a survivor is not", []string{worked, probed, "902 s2.probe invoke probe; 952 s2.probe fail probe"},
			"a newcomer was served, but the surviving server s2 tried for 50 ns and could not serve a buyer", false},
		{"waiters are stuck", []string{stall, probed}, stalled + "; only afterwards was a newcomer served", false},
		{"with a node down", []string{worked, `400 - info stall for:300 note:"while_only_n1_was_down"`},
			"for 300 ns buyers kept trying and none was served while only n1 was down", false},
		{"both", []string{worked, stall, failed}, stalled + "; " + newcomer, false},
		{"the lock never worked", []string{fault(1, "stops", ""), "1 a invoke acquire", stall, failed + ` note:"noperm"`}, "unknown: nobody got the lock (noperm)", false},
		{"nor did its key stay", []string{set("550"), `550 - ok key name:"expire" node:"n1"`, failed}, "unknown: nobody got the lock", false},
		{"a key with no expiry", []string{set(`"release"`), crashed, failed},
			"s1.w1 set the lock's key at 1 ns and crashed, and it was never freed; " + newcomer, true},
		{"a key that will expire", []string{set("700"), crashed, failed},
			"s1.w1 set the lock's key at 1 ns and crashed, and the key was still on n1 at 600 ns, due to expire at 700 ns; " + newcomer, false},
		{"a key that is freed later", []string{set(`"release"`), failed, `700 a ok key name:"delete" node:"n1"`},
			"s1.w1 set the lock's key at 1 ns, and the key was still on n1 at 600 ns; " + newcomer, false},
		{"a key that others got past", []string{set(`"release"`), hold(5, "a", ""), release(6, "a"), failed}, newcomer, false},
		{"a dead holder with no expiry", []string{hold(1, "a", `until:"release"`), "2 a info crash", failed},
			"a took the lock at 1 ns and crashed at 2 ns without releasing it; " + newcomer, true},
		{"another came after the dead holder", []string{hold(1, "a", `until:"release"`), "2 a info crash", hold(12, "b", ""), "13 b invoke release; 13 b info release", failed},
			"b took the lock at 12 ns, and its release at 13 ns had an unknown outcome; " + newcomer, false},
		{"a holder that stays", []string{hold(1, "a", ""), failed}, "a took the lock at 1 ns and was inside until at least 600 ns; " + newcomer, false},
	} {
		f := check(t, bare, c.lines...).Findings[checker.Progress]
		if got := outcome(f); got != c.want || (f.Witness != nil && f.Witness.ForGood) != c.forGood {
			t.Errorf("%s: %+v\n got %s\nwant %s", c.name, f.Witness, got, c.want)
		}
	}
}
