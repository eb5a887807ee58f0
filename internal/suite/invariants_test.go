package suite_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/flawed"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// oddScenario draws a scenario that is legal but that nobody would think of, as YAML.
func oddScenario(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	length := func() string { return pick("0s", "1ms", "0.1*ttl", "0.4*ttl", "1.2*ttl", "5*ttl", "0s..2*ttl") }
	when := func() string {
		return pick("at: 0s", "at: 0.3*ttl", "at: 3h", "every: 2*ttl, times: 3", "step: after-read", "step: before-release, nth: 2",
			"step: acquire, when: won", "step: renew", "step: release, chance: 30%", "step: before-acquire, after: 0s..ttl")
	}
	onCommand := func() string {
		return "step: " + pick("acquire", "renew", "release", "lock", "store") + pick("", ", nth: 2", ", chance: 20%, times: 3")
	}
	mode := func() string { return pick("", ", mode: refusing") }
	var faults []string
	for range random.IntN(4) {
		faults = append(faults, "{do: "+pick(
			"crash, server: all, at: 0s",
			"crash, "+when()+pick("", ", restart: "+length()),
			"pause, "+when()+", for: "+length(),
			"slow-work, for: "+length(),
			"cancel, "+when(),
			"partition, "+when()+", for: "+length()+mode()+pick("", ", server: all", ", nodes: minority"),
			"latency, "+when()+", for: "+length()+", delay: "+length(),
			pick("lose-request, ", "lose-reply, ")+onCommand()+mode(),
			pick("delay-request, ", "delay-reply, ")+onCommand()+", for: "+length(),
			"error-reply, "+onCommand()+", error: "+pick("NOSCRIPT", "BUSY", "OOM, for: "+length(), "LOADING, for: "+length()),
			pick("restart", "evict", "failover, lag: ttl", "clock-jump, by: "+length())+", "+when(),
		)+"}")
	}
	return fmt.Sprintf("{servers: %s, workers: %s, stock: %s, keys: %s, requests: %s, rate: %s, ttl: %s, work: %s, wait: %s, timeout: %s, %sfaults: [%s]}",
		pick("1", "2", "3"), pick("1", "2"), pick("1", "3", "50"), pick("1", "1", "2"), pick("1", "2", "9"), pick("0", "0", "3/ttl", "0.4/ttl"),
		pick("2ms", "20ms", "300ms", "2500ms", "10s", "5m"), pick("0s", "1ms", "0.2*ttl", "3*ttl"), pick("0", "0.1*ttl", "forever", "forever"),
		pick("50ms", "50ms", "1s"), pick("", "", "retry: 3*ttl, ", "latency: 20ms, "), strings.Join(faults, ", "))
}

// Each odd scenario is run on one strategy, which is held to the duties of its kind.
func TestNoEmptyPassAndNoFalseConvictionInOddScenarios(t *testing.T) {
	random, catalogue := rand.New(rand.NewPCG(10, 1)), strategies.Builtin()
	jobs, texts := make([]*engine.Job, testenv.Size(50_000, 1500, 100)), map[int]string{}
	for i := range jobs {
		text, strategy, scale := oddScenario(random), catalogue[i%len(catalogue)], []float64{1, 1, 0.5, 7}[random.IntN(4)]
		scenario, err := workload.Parse("odd", strings.NewReader(text))
		if err != nil {
			t.Fatal(text, err)
		}
		jobs[i] = &engine.Job{Strategy: strategy.Name, Scenario: scenario.Scaled(scale), Seed: int64(i), Duties: strategy.Kind, KeepHistory: true}
		texts[i] = fmt.Sprintf("%s, seed %d, time scale %v, under\n%s", strategy.Name, i, scale, text)
	}
	verdicts := map[checker.Verdict]int{}
	err := suite.RunJobs(t.Context(), newPool(t), len(jobs), func(i int) *engine.Job { return jobs[i] }, func(i int, outcome engine.Outcome) {
		for property, finding := range outcome.Report.Findings {
			verdicts[finding.Verdict]++
			if outcome.Failed && !strings.Contains(finding.Reason, "passed its limit") {
				t.Errorf("the harness failed with %q: %s", finding.Reason, texts[i])
				return
			} else if finding.Verdict == checker.Broken && flawed.Sound(catalogue[i%len(catalogue)]) && hasDuties(&jobs[i].Scenario) {
				t.Errorf("%s is broken (%s): %s", property, finding.Witness.Sentence, texts[i])
			} else if finding.Verdict != checker.Held {
				continue
			} else if lack := missingEvidence(property, &jobs[i].Scenario, outcome.History); lack != "" {
				t.Errorf("%s held although %s: %s", property, lack, texts[i])
			}
		}
	})
	if err != nil || len(verdicts) != 4 {
		t.Errorf("the runs gave %v, %v; want some of each verdict", verdicts, err)
	}
}

// hasDuties is false on a network too slow for the TTL. A lock rightly refuses a lease
// that has mostly run out on arrival: Redlock gives a node a twentieth of the TTL to
// answer, and a round trip can take half as long again as the latency.
func hasDuties(s *workload.Scenario) bool { return 30*s.Latency <= s.TTL }

// missingEvidence is a second opinion on what a verdict of held needs.
func missingEvidence(property checker.Property, scenario *workload.Scenario, h *history.History) string {
	events := h.Events.Unpack()
	saw := func(wanted func(e history.Event) bool) bool { return slices.ContainsFunc(events, wanted) }
	buyers := func(op history.Op) bool {
		return saw(func(e history.Event) bool { return e.Op == op && e.Type == history.OK && !history.IsProbe(e.Worker) })
	}
	fired := func(name workload.Action) bool {
		return saw(func(e history.Event) bool {
			return e.Op == history.Fault && e.Type == history.Info && (name == "" || e.Info().Name == string(name))
		})
	}
	switch {
	case !buyers(history.Deduct):
		return "no buyer was served"
	case len(scenario.Faults) > 0 && !fired(""):
		return "no fault fired"
	case slices.ContainsFunc(scenario.Faults, func(f workload.Fault) bool { return !f.Repeats() && !fired(f.Do) }):
		return "a fault never fired"
	case property != checker.Stock && property != checker.Progress && !buyers(history.Acquire):
		return "no buyer held a lock"
	case property == checker.Lease && !saw(func(e history.Event) bool { return (e.Op == history.Acquire || e.Op == history.Renew) && e.Until > e.T }):
		return "no promise was valid when it arrived"
	}
	return ""
}
