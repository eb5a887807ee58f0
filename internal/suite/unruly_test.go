package suite_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
)

func TestUnrulyLocksAreExplainedAndOtherCellsFinish(t *testing.T) {
	unknown := map[string]string{
		"panics":       `crashed at unruly\.go:\d+ with panic: out of cheese`,
		"panics-aside": `crashed at unruly\.go:\d+ with panic: out of cheese`,
		"spins":        `spins at unruly\.go:\d+`,
		"holds-mutex":  `sync\.Mutex at unruly\.go:\d+ .* --engine live`,
		"needs-config": `lacks CONFIG.*: use --engine live`,
		"no-dialer":    `never reached its Redis nodes.* Config\.Dial`,
	}
	noted := map[string]string{"leaks": `leaks goroutines: .* at unruly\.go:\d+`, "does-not-replay": `does not replay`, "prints": `^$`, "sound": `^$`, "small-pool": `^$`}
	names := []string{"panics", "panics-aside", "spins", "holds-mutex", "needs-config", "leaks", "does-not-replay", "prints", "sound", "no-dialer", "small-pool"}
	for _, c := range run(t, matrix(t, names, []string{"calm"}, 1, "stock=10")).Cells {
		pattern, verdict, text := noted[c.Strategy], checker.Held, strings.Join(c.Notes, "\n")
		if unknown[c.Strategy] != "" {
			pattern, verdict, text = unknown[c.Strategy], checker.Unknown, c.Properties.Of(checker.Stock).Reason
		}
		if len(c.With(verdict)) != len(checker.Properties) || !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s: verdicts %+v and message %q, want all %s and %q", c.Strategy, c.Properties, text, verdict, pattern)
		}
	}
}

func TestAChannelThatOutlivesARunIsExplained(t *testing.T) {
	if reason := runCell(t, "keeps-channel", "calm", 4).Properties.Of(checker.Stock).Reason; !strings.Contains(reason, "from one run to the next") {
		t.Errorf("the reason is %q", reason)
	}
}

// The scenario strikes the winning command of an acquire, so it fires only if the
// command is tied to its worker with no context to say so.
func TestLockThatPassesNoContextIsStillStruck(t *testing.T) {
	c := runCell(t, "no-context", "lost-reply", 2)
	expect(t, c, "-")
	if c.LongestStall.Seconds() < 10 {
		t.Errorf("longest stall = %v, want a whole TTL", c.LongestStall)
	}
}
