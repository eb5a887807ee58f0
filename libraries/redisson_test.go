package main

import (
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/workload"
)

// redissonTheory is what RLock must break, with its watchdog and with a lease: the
// initials of the properties, or "/" where the scenario has nothing to strike. It covers
// every scenario that both engines run but chaos, whose faults fall differently in real time.
var redissonTheory = []struct{ scenario, watchdog, lease string }{
	// One holder at a time. A dead holder's key expires, and waiters wake at its PTTL.
	{"single-server", "", ""},
	{"calm", "", ""},
	{"crash", "", ""},
	{"crash-on-acquire", "", ""},
	{"overload", "", ""},
	{"cancel", "", ""},
	// Only the watchdog keeps a slow holder's key alive.
	{"slow-work", "", "ES"},
	{"tutorial", "", "ES"},
	// No renewal gets through. The stale release checks its owner, so no promise is broken.
	{"long-pause", "ES", "ES"},
	{"partition", "ES", "ES"},
	// The release is one script, and neither it nor the acquire is sent twice.
	{"release-race", "", ""},
	{"lost-reply", "", ""},
	{"lost-release-reply", "", ""},
	// The one node forgets a promised key.
	{"failover", "ELS", "ELS"},
	{"restart", "ELS", "ELS"},
	{"clock-jump", "ELS", "ELS"},
	{"eviction", "ELS", "ELS"},
	// A command that the node refused is sent again.
	{"busy-node", "", ""},
	{"script-flush", "", ""},
	{"minority-down", "/", "/"},
	// The library's own faults. A lease does not outlast these holds, so it is left out.
	{"java/scenarios/leaked-entry.yaml", "H", redissonNotRun},
	{"java/scenarios/late-release.yaml", "ES", redissonNotRun},
	{"java/scenarios/dead-connection.yaml", "ES", redissonNotRun},
}

const redissonNotRun = "not run"

func TestRedissonTheoryCoversEveryFixedScenario(t *testing.T) {
	missing := slices.Clone(workload.Builtin)
	for _, row := range redissonTheory {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == row.scenario })
	}
	if !slices.Equal(missing, []string{"chaos"}) {
		t.Errorf("the table lacks %q", missing)
	}
}

// The library runs in real time and the model in the simulator, on the same scenario.
// By default that is the watchdog in the core scenarios, and in a thorough test all.
func TestRedissonAndItsModelGiveTheSameVerdicts(t *testing.T) {
	thorough := testenv.Size(1, 0, 0) == 1
	servers := openLive(t, live.Options{Adapters: adapters(t, "java-redisson", "java-redisson-lease"), Slots: 5})
	simulator := sim.NewPool(sim.Program{})
	defer simulator.Close()
	var runs sync.WaitGroup
	defer runs.Wait()
	for _, row := range redissonTheory {
		for model, want := range map[string]string{"redisson": row.watchdog, "redisson-lease": row.lease} {
			if want == redissonNotRun || !thorough && (model != "redisson" || !slices.Contains(workload.Core, row.scenario)) {
				continue
			}
			runs.Go(func() {
				t.Run(model+"/"+row.scenario, func(t *testing.T) {
					scenario := redissonScenario(t, row.scenario)
					wantRedissonVerdicts(t, simulator, &engine.Job{Strategy: model, Scenario: scenario, Seed: 1}, want)
					wantRedissonVerdicts(t, servers, &engine.Job{Strategy: "java-" + model, Scenario: scenario, Seed: 1}, want)
				})
			})
		}
	}
}

// redissonScenario gives a built-in scenario the library's timeout. No time scale is used,
// since the library's timeout and its delays between retries would not follow it.
func redissonScenario(t *testing.T, source string) workload.Scenario {
	var texts []string
	if slices.Contains(workload.Builtin, source) {
		// Long work keeps rivals overlapping even where processes start far apart.
		texts = []string{"timeout=3s", "stock=12", "work=100ms"}
		if source != "single-server" {
			texts = append(texts, "servers=2") // Each server costs a JVM.
		}
	}
	if slices.Contains(workload.Core, source) {
		texts = append(texts, "ttl=5s", "pause=1.5*ttl")
	}
	settings, err := workload.ParseSettings(texts)
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := workload.Load(source, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

func wantRedissonVerdicts(t *testing.T, on engine.Engine, job *engine.Job, entry string) {
	t.Helper()
	outcome, err := on.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for _, property := range checker.Properties {
		want := checker.Held
		if entry == "/" {
			want = checker.NotApplicable
		} else if strings.Contains(entry, strings.ToUpper(string(property[:1]))) {
			want = checker.Broken
		}
		if got := outcome.Report.Findings[property]; got.Verdict != want {
			if got.Witness != nil {
				got.Reason = got.Witness.Sentence
			}
			t.Errorf("%s: %s is %s, want %s: %s", job.Strategy, property, got.Verdict, want, got.Reason)
		}
	}
}

// Each class in java/src/main/java/faults shows one fault with no help from lockbench.
// Each needs a JVM and a server of its own, so only a thorough test runs them all.
func TestEachJavaFaultStillReproduces(t *testing.T) {
	classes := []string{
		"LeakedEntry", "LateRelease", "SpringRenewsAfterUnlock",
		"DeadConnection", "StaleRenewal", "InterruptedAcquire", "RenewalsPileUp", "FencedLeaseIgnored",
		"RefusedSubscribe", "FairWaiterStays",
	}
	adapters(t, "java-redisson")
	var runs sync.WaitGroup
	defer runs.Wait()
	for _, class := range classes[:testenv.Size(len(classes), 3, 3)] {
		addr := livetest.Start(t).Client.Options().Addr
		runs.Go(func() {
			output, err := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
				"-cp", "java/target/adapters.jar", "faults."+class, addr).CombinedOutput()
			t.Logf("%s: %s", class, output)
			if !strings.Contains(string(output), "FAULT: ") {
				t.Errorf("%s did not show its fault: %v", class, err)
			}
		})
	}
}
