package execlock_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

func TestMain(m *testing.M) {
	live.ServeIfChild(strategies.Builtin())
	os.Exit(m.Run())
}

const (
	examples = "../../../../examples/exec/"
	// Debian's python3-redis is for this interpreter, whichever comes first on PATH.
	python = "/usr/bin/python3"
)

// trial is an adapter in a scenario, with the properties that theory says it
// breaks, and those on which theory is silent.
type trial struct{ name, command, scenario, broken, either string }

// try makes the runs at once, since they mostly sleep.
func try(t *testing.T, trials ...trial) {
	options := live.Options{Registry: strategies.Builtin(), Program: livetest.Program(t), TimeScale: 0.2}
	for _, trial := range trials {
		options.Adapters = append(options.Adapters, live.Adapter{Name: trial.name, Command: trial.command})
	}
	eng, err := live.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer eng.Close()
	var runs sync.WaitGroup
	for _, trial := range trials {
		runs.Go(func() { t.Run(trial.name+"/"+trial.scenario, func(t *testing.T) { trial.check(t, eng) }) })
	}
	runs.Wait()
}

func (trial trial) check(t *testing.T, eng *live.Engine) {
	scenario, err := workload.Load(trial.scenario)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := eng.Run(t.Context(), &engine.Job{Strategy: trial.name, Scenario: scenario, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	for property, finding := range outcome.Report.Findings {
		want := checker.Held
		if strings.Contains(trial.broken, string(property)) {
			want = checker.Broken
		} else if strings.Contains(trial.either, string(property)) {
			continue
		}
		if finding.Verdict != want {
			t.Errorf("%s is %s, want %s: %s%v", property, finding.Verdict, want, finding.Reason, finding.Witness)
		}
	}
}

func TestRedisPy(t *testing.T) {
	if err := exec.Command(python, "-c", "import redis").Run(); err != nil {
		testenv.Missing(t, "Debian's python3-redis")
	}
	adapter := python + " " + examples + "redis_py_lock.py"
	variant := fmt.Sprintf("PYTHONPATH=%s %s -B testdata/variants.py ", examples, python)
	try(t,
		trial{name: "redis-py", command: adapter, scenario: "cancel"},
		trial{name: "redis-py", command: adapter, scenario: "long-pause", broken: "exclusion stock"},
		trial{name: "plain-del", command: variant + "plain-del", scenario: "slow-work", broken: "exclusion lease stock"},
		// Whether the late worker meets another inside is a matter of timing.
		trial{name: "late-answer", command: variant + "late-answer", scenario: "calm", either: "exclusion stock"},
	)
}

func TestRedisSemaphore(t *testing.T) {
	if _, err := os.Stat(examples + "redis-semaphore/node_modules"); err != nil {
		testenv.Missing(t, "\"npm ci\" in examples/exec/redis-semaphore")
	}
	adapter := "node " + examples + "redis-semaphore/adapter.js"
	try(t,
		trial{name: "redis-semaphore", command: adapter, scenario: "slow-work"},
		trial{name: "redis-semaphore", command: adapter, scenario: "long-pause", broken: "exclusion stock"},
	)
}
