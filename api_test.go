package lockbench_test

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/examples/mylock"
	"github.com/lockbench/lockbench/internal/fixture/flawed"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/strategies"
)

var myStrategy = mylock.Strategy

func named(t *testing.T, name string) strategies.Strategy {
	t.Helper()
	strategy, err := append(strategies.Builtin(), flawed.All...).Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return strategy
}

func TestBesideParallelTestsAndOtherRedisUse(t *testing.T) {
	for _, name := range []string{"atomic", "prints"} {
		t.Run(name+" (a name that is no regexp", func(t *testing.T) {
			t.Parallel()
			lockbench.Test(t, named(t, name), lockbench.Runs(1), lockbench.Budget(40))
		})
	}
	t.Run("go-redis", func(t *testing.T) {
		t.Parallel()
		client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr(), PoolSize: 1})
		defer client.Close()
		for want := int64(1); want <= 500; want++ {
			if got, err := client.Incr(t.Context(), "n").Result(); got != want {
				t.Fatalf("INCR = %d, %v; want %d", got, err, want)
			}
		}
	})
}

// TestSubject is a user's test. The tests below run it on locks that must fail it.
func TestSubject(t *testing.T) {
	for name := range strings.SplitSeq(cmp.Or(os.Getenv("SUBJECTS"), "sound"), ",") {
		lockbench.Test(t, named(t, name), lockbench.Runs(1), lockbench.Budget(600))
	}
}

func TestALockThatTheSimulatorCannotRunIsToldToGoLive(t *testing.T) {
	output := failingSubject(t, "needs-config")
	if told := regexp.MustCompile(`(?m)lockbench: .*$`).FindAllString(output, -1); len(told) != 1 || !strings.Contains(told[0], "add lockbench.Live()") {
		t.Errorf("want one line that says what to add:\n%s", output)
	}
}

// A run with no fault that breaks nothing stands even if the machine stalls, so this does not depend on its speed.
func TestThatLockRunsLive(t *testing.T) {
	livetest.Program(t)
	t.Setenv("LOCKBENCH_REPLAY", "1; 1; calm; stock=3; workers=1; ttl=10m; timeout=5m")
	lockbench.Test(t, named(t, "needs-config"), lockbench.Live())
}

func failingSubject(t *testing.T, names string, env ...string) string {
	t.Helper()
	cmd := exec.Command(os.Args[0], "-test.run=^TestSubject$")
	cmd.Env = append(append(os.Environ(), "SUBJECTS="+names), env...)
	output, err := cmd.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "--- FAIL: TestSubject") {
		t.Fatalf("the test of %s did not fail:\n%s", names, output)
	}
	return string(output)
}

func TestFailureTellsItsStoryAndReplays(t *testing.T) {
	// No built-in scenario delays a winning reply, so only the search finds the second lock's bug.
	output := failingSubject(t, "setnx,lease-from-reply")
	replays := regexp.MustCompile(`(LOCKBENCH_REPLAY)='(.*)' go test -count=1 -run '\^TestSubject\$' \.`).FindAllStringSubmatch(output, -1)
	headlines := []string{"setnx breaks progress under crash", "lease-from-reply breaks "}
	if len(replays) < 2 || !strings.Contains(output, headlines[0]) || !strings.Contains(output, "under faults that the search found") {
		t.Fatalf("want two failures, each with a replay command:\n%s", output)
	}
	story := regexp.MustCompile(`(?m)^ +\d+\.\d{4} s .*$`)
	for i, replay := range replays[:2] {
		again := failingSubject(t, "setnx,lease-from-reply", replay[1]+"="+replay[2])
		if !strings.Contains(again, headlines[i]) || strings.Contains(again, headlines[1-i]) {
			t.Errorf("replay %d did not fail just its own lock:\n%s", i+1, again)
		}
		lines := story.FindAllString(again, -1)
		if len(lines) < 3 || !strings.Contains(output, strings.Join(lines, "\n")) {
			t.Errorf("replay %d told another story:\n%s", i+1, again)
		}
	}
}

func TestPanicFailsTheTestWithItsLine(t *testing.T) {
	output := failingSubject(t, "panics")
	if !regexp.MustCompile(`panics has no verdict .* at unruly\.go:\d+ with panic: out of cheese`).MatchString(output) {
		t.Errorf("the output does not name the panic:\n%s", output)
	}
}
