package main

import (
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/workload"
)

// expectation is a strategy in a scenario, with the properties that theory says it
// breaks, and those that may have any verdict. All others must hold.
type expectation struct{ name, scenario, broken, either string }

// expect makes the runs side by side, since they mostly sleep.
func expect(t *testing.T, servers engine.Engine, settings []string, expectations ...expectation) {
	parsed, err := workload.ParseSettings(settings)
	if err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for _, e := range expectations {
		runs.Go(func() { t.Run(e.name+"/"+e.scenario, func(t *testing.T) { e.check(t, servers, parsed) }) })
	}
	runs.Wait()
}

func (e expectation) check(t *testing.T, servers engine.Engine, settings []workload.Setting) {
	scenario, err := workload.Load(e.scenario, settings...)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := servers.Run(t.Context(), &engine.Job{Strategy: e.name, Scenario: scenario, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, property := range checker.Properties {
		want, finding := checker.Held, outcome.Report.Findings[property]
		if strings.Contains(e.broken, string(property)) {
			want = checker.Broken
		}
		if finding.Verdict != want && !strings.Contains(e.either, string(property)) {
			t.Errorf("%s is %s, want %s: %s%v", property, finding.Verdict, want, finding.Reason, finding.Witness)
		}
	}
}

// twoWorkers is the least that can clash. Its TTL is long beside any stall of a busy machine.
var twoWorkers = []string{"ttl=4s", "pause=6s", "servers=2", "workers=1", "stock=3"}

// Every lock holds when nothing happens. A fixed lease ends during slow work, and a renewed
// one does not, but that too ends during a pause. No lock here frees or claims another's key.
func TestEachLibraryHoldsAndBreaksWhereTheorySays(t *testing.T) {
	const overtaken = "exclusion stock"
	faulty := []expectation{
		{name: "redis-py", scenario: "slow-work", broken: overtaken},
		{name: "redis-py-url", scenario: "long-pause", broken: overtaken},
		{name: "python-redis-lock", scenario: "slow-work", broken: overtaken},
		{name: "pottery", scenario: "slow-work", broken: overtaken},
		{name: "redlock-4", scenario: "slow-work", broken: overtaken},
		// After a split vote, redlock 5 waits for its own keys.
		{name: "redlock-5", scenario: "slow-work", broken: overtaken, either: "handoff"},
		{name: "redlock-5-using", scenario: "slow-work", either: "handoff"},
		{name: "redis-semaphore", scenario: "slow-work"},
		{name: "redis-semaphore", scenario: "long-pause", broken: overtaken},
		{name: "go-zero", scenario: "slow-work", broken: overtaken},
		{name: "redsync-redigo", scenario: "slow-work", broken: overtaken},
	}
	// rueidislock promises nothing. It gives an attempt 20 ms, and may not wake after one that fails.
	calm := []expectation{{name: "rueidislock", scenario: "calm", either: "lease progress handoff"}}
	var names []string
	for _, e := range faulty {
		if len(names) == 0 || names[len(names)-1] != e.name {
			names, calm = append(names, e.name), append(calm, expectation{name: e.name, scenario: "calm", either: e.either})
		}
	}
	built := adapters(t, names...)
	expect(t, openLive(t, live.Options{Adapters: built}), twoWorkers, append(faulty, calm...)...)
}

// In a search one process hosts many servers, and closes each of them, even in the middle of a hold.
func TestAnAdapterHostsServerAfterServer(t *testing.T) {
	for _, name := range []string{"redis-py", "redis-semaphore", "go-zero"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			warm := openLive(t, live.Options{Adapters: adapters(t, name)}).Warm(1)
			defer warm.Close()
			expect(t, warm, twoWorkers, expectation{name: name, scenario: "crash"})
			// With so many buyers, some are not cancelled.
			expect(t, warm, []string{"ttl=4s", "workers=1", "stock=30"}, expectation{name: name, scenario: "cancel"})
		})
	}
}

func TestAnAdapterOfProtocol1(t *testing.T) {
	adapters(t, "redis-py")
	t.Parallel()
	const python = ".venv/bin/python -B testdata/"
	servers := openLive(t, live.Options{Adapters: []live.Adapter{
		{Name: "sound", Command: python + "redis_py_lock.py"},
		{Name: "plain-del", Command: python + "variants.py plain-del"},
		{Name: "late-answer", Command: python + "variants.py late-answer"},
	}})
	expect(t, servers, []string{"ttl=4s", "pause=6s", "workers=1", "stock=12"},
		expectation{name: "sound", scenario: "long-pause", broken: "exclusion stock"},
		expectation{name: "plain-del", scenario: "slow-work", broken: "exclusion lease stock"},
		// Whether others wait behind the late worker, or meet it inside, is a matter of timing. It must not break lease.
		expectation{name: "late-answer", scenario: "calm", either: "exclusion stock handoff"},
	)
}
