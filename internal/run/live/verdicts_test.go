package live_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/workload"
)

type cell struct{ strategy, scenario, want string }

// agree holds both engines to the verdicts that theory gives.
func agree(t *testing.T, cells []cell, more ...string) {
	tests, simulator := newSleepers(t), sim.NewPool(sim.Program{})
	defer simulator.Close()
	defer tests.all.Wait()
	for _, c := range cells {
		tests.run(c.strategy+"/"+c.scenario, func(t *testing.T) {
			// Long work keeps rivals overlapping even where processes start far apart.
			settings := append([]string{"stock=12", "work=100ms"}, more...)
			if c.scenario == "failover" {
				// The key must still be on its way to the replica, by a margin that no tolerated stalls use up.
				settings = append(settings, "ttl=30s", "timeout=2s")
			} else if strings.Contains(c.want, "P") {
				// A stuck run lasts two bounds. This one still outlasts a lease and the limit for handoff.
				settings = append(settings, "bound=18s")
			}
			job := newJob(t, c.strategy, c.scenario, settings...)
			run(t, usual(t), job, c.want)
			simulated, err := simulator.Run(t.Context(), job)
			if got := verdicts(simulated); got != c.want || err != nil {
				t.Errorf("the simulator gives %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestCoreCellsAgreeWithTheSimulator(t *testing.T) {
	var cells []cell
	for strategy, row := range map[string]string{
		"local":     "----- ELS-- ELS-- ELS-- ELS--",
		"setnx":     "----- ----- ---PH ----- -----",
		"set-nx-ex": "----- ----- ----- ELS-- ELS--",
		"token-lua": "----- ----- ----- E-S-- E-S--",
		"watchdog":  "----- ----- ----- ----- E-S--",
		"redsync":   "----- ----- ----- E-S-- E-S--",
	} {
		for i, want := range strings.Fields(row) {
			cells = append(cells, cell{strategy, workload.Core[i], want})
		}
	}
	agree(t, cells)
}

func TestWireAndNodeFaultsAgreeWithTheSimulator(t *testing.T) {
	t.Parallel()
	agree(t, []cell{
		{"setnx-expire", "crash-on-acquire", "---PH"}, // It dies before its second command.
		{"token-lua", "crash-on-acquire", "-----"},
		{"setnx", "lost-reply", "---PH"},             // The resend meets its own key, which never expires.
		{"set-nx-ex", "lost-release-reply", "ELS--"}, // The resent DEL frees the next holder's lock.
		{"token-get-del", "release-race", "ELS--"},
		{"token-lua", "release-race", "-----"},
		{"watchdog", "partition", "E-S--"},
		{"token-lua", "failover", "ELS--"},
		{"token-lua", "restart", "ELS--"},
		{"token-lua", "clock-jump", "ELS--"},
		{"fenced", "eviction", "EL---"},
		{"redisson", "cancel", "-----"},
		{"setnx", "busy-node", "---PH"}, // Its DEL is refused, and nothing else frees the key.
		{"token-lua", "script-flush", "-----"},
		{"redsync", "minority-down", "-----"},
		{"unlock-before-commit", "calm", "--S--"},
		{"atomic", "failover", "/////"},
	})
}

// The renewal meets a partition of 200 ms. TCP sends it again, long before the lease ends.
func TestAShortPartitionOnlyDelaysARenewal(t *testing.T) {
	t.Parallel()
	agree(t, []cell{{"watchdog", scenarioFile(t, `
servers: 2
workers: 1
requests: 4
faults:
  - {do: partition, step: renew, for: 200ms}
  - {do: slow-work, for: 1.5*ttl}
timeout: 20s`), "-----"}})
}

func TestAServerThatRefusesTheLockGivesNoVerdict(t *testing.T) {
	t.Parallel()
	server := livetest.Start(t, "--user", "limited", "on", ">secret", "~*", "+@all", "-@scripting")
	url := strings.Replace(server.URL, "//", "//limited:secret@", 1) + "/2"
	// The first run bypasses the link, and the second passes through it.
	for _, scenario := range []string{"slow-work", "partition"} {
		outcome := run(t, open(t, live.Options{URLs: []string{url}}), newJob(t, "watchdog", scenario, "stock=5", "pause=5s"), "?????")
		if reason := outcome.Report.Findings[checker.Stock].Reason; !strings.Contains(reason, "NOPERM") {
			t.Errorf("under %s the reason is %q", scenario, reason)
		}
	}
}

func TestAClientOfTheLocksOwnIsStruckAndClosed(t *testing.T) {
	t.Parallel()
	server := livetest.Start(t, "--requirepass", "secret")
	for name, options := range map[string]live.Options{
		"by-address": {},
		"by-dialer":  {URLs: []string{strings.Replace(server.URL, "//", "//:secret@", 1) + "/3"}},
	} {
		closed := t.TempDir()
		options.Env = []string{closedFolder + "=" + closed}
		// The resent DEL frees the next holder's lock only if the fault finds the release.
		run(t, open(t, options), newJob(t, name, "lost-release-reply", "stock=12", "work=100ms"), "ELS--")
		if files, err := os.ReadDir(closed); len(files) != 4 {
			t.Errorf("%s: %d clients were closed (%v), want those of three servers and the newcomer", name, len(files), err)
		}
	}
}

// go-redis ends its handshake with CLIENT SETINFO, and the only acquire comes right after that.
func TestAWinIsSeenInAConnectionsFirstCommand(t *testing.T) {
	t.Parallel()
	path := scenarioFile(t, "{servers: 1, workers: 1, requests: 1, faults: [{do: delay-reply, step: acquire, when: won, for: 10ms}]}")
	outcome, err := open(t, live.Options{Env: []string{closedFolder + "=" + t.TempDir()}}).Run(t.Context(), newJob(t, "by-address", path))
	if err != nil {
		t.Fatal(err)
	}
	if !outcome.History.Events.Any(history.Fault, func(e history.Event) bool { return e.Type == history.Info && e.Worker == "s1.w1" }) {
		t.Error("the fault did not strike the acquire that won")
	}
}

// A lost release, sale or crash would convict these locks, and so would clocks that disagree.
func TestSIGKILLLosesNoEvent(t *testing.T) {
	t.Parallel()
	path := scenarioFile(t, `
workers: 2
work: 0s
stock: 100
faults:
  - {do: crash, step: before-release, nth: 5, restart: 0s}
  - {do: crash, step: release, when: executed, nth: 10, restart: 0s}
  - {do: crash, step: write, when: executed, nth: 15, restart: 0s}
  - {do: crash, every: 200ms, times: 4, restart: 0s}
`)
	tests := newSleepers(t)
	defer tests.all.Wait()
	for _, strategy := range []string{"token-lua", "redisson"} {
		tests.run(strategy, func(t *testing.T) {
			outcome := run(t, usual(t), newJob(t, strategy, path), "-----")
			if !outcome.History.Events.Any(history.Crash, func(history.Event) bool { return true }) {
				t.Error("nothing crashed")
			}
		})
	}
}

func TestTokenNativeNeedsItsCommand(t *testing.T) {
	known := livetest.Start(t).Client.Do(t.Context(), "command", "info", "delex", "delifeq").Val().([]any)
	want := "-----"
	if known[0] == nil && known[1] == nil {
		want = "/////"
	}
	run(t, usual(t), newJob(t, "token-native", "calm", "stock=5"), want)
}

func TestAPanicCostsOneRunAndIsQuoted(t *testing.T) {
	outcome := run(t, usual(t), newJob(t, "panicking", "calm"), "?????")
	if reason := outcome.Report.Findings[checker.Stock].Reason; !outcome.Failed || !strings.Contains(reason, "panic: a bug in the lock") {
		t.Errorf("failed is %v, with the reason %q", outcome.Failed, reason)
	}
}

func TestRunForEndsAnEndlessWorkloadAndDelaysEachRoundTrip(t *testing.T) {
	const delay = 20 * time.Millisecond
	job := newJob(t, "token-lua", "single-server", "workers=1", "work=0s", "stock=1000000")
	outcome, err := open(t, live.Options{Delay: delay}).RunFor(t.Context(), job, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	wantVerdicts(t, outcome, "-----")
	// SET NX, GET, SET and the release, and one more to load its script.
	cost := outcome.Report.Cost
	if cost.RoundTrips < 4*cost.Sales+1 || cost.RoundTrips > 4*cost.Requests()+1 || cost.Elapsed < time.Duration(cost.RoundTrips)*delay {
		t.Errorf("%d sales took %d round trips and %v", cost.Sales, cost.RoundTrips, cost.Elapsed)
	}
}

func TestAViolationBesideAStallIsWithdrawn(t *testing.T) {
	t.Parallel()
	server := livetest.Start(t)
	eng := open(t, live.Options{URLs: []string{server.URL}, TimeScale: 0.1})
	done := make(chan engine.Outcome)
	go func() {
		outcome, _ := eng.Run(t.Context(), newJob(t, "none", "calm", "stock=24", "work=2s"))
		done <- outcome
	}()
	for {
		select {
		case outcome := <-done:
			if wantVerdicts(t, outcome, "?????"); !stalled(outcome) {
				t.Errorf("the reason is %q", outcome.Report.Findings[checker.Stock].Reason)
			}
			return
		case <-time.After(200 * time.Millisecond):
			// This is twice the tolerance, and a quarter of the client's timeout.
			server.Client.ClientPause(t.Context(), 110*time.Millisecond)
		}
	}
}
