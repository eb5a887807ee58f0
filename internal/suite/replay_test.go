package suite_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// checkReplay makes every run twice: first in order on one thread, and then
// backwards, in other processes, on four threads.
func checkReplay(t *testing.T, names, sources []string, seeds int) {
	var jobs []*engine.Job
	for _, name := range names {
		for _, v := range load(t, sources) {
			for seed := range int64(seeds) {
				jobs = append(jobs, &engine.Job{Strategy: name, Scenario: v.Scenario, Seed: seed, KeepHistory: true})
			}
		}
	}
	digests := func(eng engine.Engine, order func(int) int) []string {
		sums := make([]string, len(jobs))
		err := suite.RunJobs(t.Context(), eng, len(jobs), func(i int) *engine.Job { return jobs[order(i)] }, func(i int, outcome engine.Outcome) {
			hash := sha256.New()
			if job := jobs[order(i)]; outcome.Failed || outcome.History.Write(hash) != nil {
				t.Errorf("%s under %s, seed %d, failed: %v", job.Strategy, job.Scenario.Name, job.Seed, outcome.Report.Findings)
			}
			sums[order(i)] = fmt.Sprintf("%x", hash.Sum(nil))
		})
		if err != nil {
			t.Fatal(err)
		}
		return sums
	}
	first := digests(newPool(t), func(i int) int { return i })
	second := digests(newPool(t, "GOMAXPROCS=4"), func(i int) int { return len(jobs) - 1 - i })
	distinct := map[string]bool{}
	for i, job := range jobs {
		if distinct[first[i]] = true; first[i] != second[i] {
			t.Errorf("%s under %s, seed %d, gave two histories", job.Strategy, job.Scenario.Name, job.Seed)
		}
	}
	if len(distinct) < seeds*len(sources) {
		t.Errorf("only %d distinct histories in %d runs: the seed has no effect", len(distinct), len(jobs))
	}
}

func TestCoreReplays(t *testing.T) {
	checkReplay(t, coreStrategies, workload.Core, testenv.Size(100, 3, 1))
}

func TestChaosReplays(t *testing.T) {
	checkReplay(t, strategies.Builtin().Names(), []string{"chaos"}, testenv.Size(100, 6, 2))
}

func TestStoreGuardsKeepTheStockInChaos(t *testing.T) {
	sources := []string{"chaos", "../../examples/scenarios/store-chaos.yaml"}
	for _, c := range run(t, matrix(t, []string{"fenced", "optimistic", "atomic"}, sources, testenv.Size(10_000, 100, 5))).Cells {
		if stock, progress := c.Properties.Of(checker.Stock), c.Properties.Of(checker.Progress); stock.Verdict != "held" || progress.Verdict != "held" {
			t.Errorf("%s: stock %+v, progress %+v", c.Label(), stock, progress)
		}
	}
	// The same faults must be able to do harm, or the above would prove nothing.
	if c := runCell(t, "token-lua", sources[1], 5); c.Properties.Of(checker.Stock).Verdict != "broken" {
		t.Errorf("token-lua kept the stock under %s", sources[1])
	}
}
