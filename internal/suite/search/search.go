// Package search looks for faults under which a strategy fails the duties of its
// kind, and shrinks what it finds.
//
// A search is a numbered sequence of runs that depends only on the strategy, the
// seed and the budget. Its answer is the first of them that fails, so neither the
// number of cores nor sharding can change it.
package search

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Budgets, in runs for one strategy. The least lets every workload run with no fault.
const (
	DefaultBudget = 20_000
	MinBudget     = 20
	MaxBudget     = 100_000_000
)

// Search is a search of each of several strategies.
type Search struct {
	Strategies []strategies.Strategy
	Seed       int64
	// Budget is the most runs for one strategy, over all shards. Shrinking is extra.
	Budget int
	Shard  *results.Shard
	Replay suite.Replayer
	// Progress, if set, is called after each run of the budget.
	Progress func()
}

// Size is the most runs that the shard makes of its budget.
func (s *Search) Size() int { return s.Shard.Share(s.Budget) * len(s.Strategies) }

// Run searches. If it returns an error, the results hold the finished strategies.
func (s *Search) Run(ctx context.Context, eng engine.Engine) (*results.Results, error) {
	r := suite.Describe("search", s.Strategies, nil)
	r.Seed, r.Runs, r.Shard = s.Seed, s.Budget, s.Shard
	for _, strategy := range s.Strategies {
		h := &hunt{
			Search: s, engine: eng, strategy: strategy, repertoire: newRepertoire(strategy), grounds: grounds(strategy), foundAt: math.MaxInt,
		}
		cell, err := h.run(ctx)
		if err != nil {
			r.Interrupted = true
			return r, err
		}
		r.Cells = append(r.Cells, cell)
	}
	return r, nil
}

// hunt is the search of one strategy.
type hunt struct {
	*Search
	engine     engine.Engine
	strategy   strategies.Strategy
	repertoire *repertoire
	grounds    []ground
	// moves holds each ground's moves, and singles all of them.
	moves   [][]move
	singles []*single

	// begun is the number of runs in the stages so far.
	begun    int
	cell     results.Cell
	coverage results.Coverage
	// found is the failing run with the lowest number, foundAt.
	found   *trial
	foundAt int
}

// single is a run with one fault, and the start of the pairs that extend it.
type single struct {
	move
	ground int
	// after is where a second fault could strike. It is known to the shard that ran it.
	after   []fault.Placement
	seconds []move
	paired  int
}

// trial is a scenario with the outcome of its run, less what is not a duty.
type trial struct {
	scenario workload.Scenario
	engine.Outcome
}

func (h *hunt) run(ctx context.Context) (results.Cell, error) {
	for _, stage := range []func(context.Context) error{h.noFault, h.oneFault, h.moreFaults} {
		if err := stage(ctx); err != nil {
			return results.Cell{}, err
		} else if h.found != nil {
			break
		}
	}
	summary := &results.Search{
		Duties: suite.DescribeDuties(h.strategy.Kind), Coverage: &h.coverage,
		Places: fmt.Sprintf("each step and each command (of one long call, the first %d and the last %d)", fault.FirstCommands, fault.LastCommands),
	}
	for i := range h.grounds {
		summary.Workloads = append(summary.Workloads, h.grounds[i].String())
	}
	for _, action := range workload.Actions {
		if slices.ContainsFunc(h.singles, func(s *single) bool { return s.fault.Do == action }) {
			summary.Faults = append(summary.Faults, string(action))
		}
	}
	if h.found != nil {
		var err error
		if summary.Found, err = h.conclude(ctx); err != nil {
			return results.Cell{}, err
		}
		summary.Coverage = nil
	}
	h.cell.Strategy, h.cell.Scenario, h.cell.Search = h.strategy.Name, "search", summary
	h.cell.Engine, h.cell.Simulated = h.engine.Name(), h.engine.Name() == engine.Sim
	return h.cell, nil
}

func (h *hunt) job(scenario workload.Scenario) *engine.Job {
	return &engine.Job{Strategy: h.strategy.Name, Scenario: scenario, Seed: h.Seed, Only: suite.Duties(h.strategy.Kind, &scenario)}
}

// stage makes the next count runs of the search, stopping at the budget or at a
// find. job returns nil for a run of another shard. done, if set, reports whether
// the run counts towards this shard's cell.
func (h *hunt) stage(ctx context.Context, count int, job func(i int) *engine.Job, done func(i int, t *trial) bool) error {
	first, running := h.begun, map[int]*engine.Job{}
	count = min(count, h.Budget-first)
	h.begun += count
	return suite.RunJobs(ctx, h.engine, count, func(i int) *engine.Job {
		if first+i > h.foundAt {
			return nil
		}
		j := job(i)
		if j != nil {
			running[i] = j
		}
		return j
	}, func(i int, outcome engine.Outcome) {
		t := &trial{running[i].Scenario, outcome}
		delete(running, i)
		if t.fails() && first+i < h.foundAt {
			h.found, h.foundAt = t, first+i
		}
		if done == nil || done(i, t) {
			h.count(t)
		}
	})
}

// fails reports a broken duty, or a run with no answer. A fault may leave nobody
// served and so prove nothing, but a run with no fault must do some work.
func (t *trial) fails() bool {
	for _, finding := range t.Report.Findings {
		if finding.Verdict == checker.Broken || finding.Verdict == checker.Unknown && (t.Failed || len(t.scenario.Faults) == 0) {
			return true
		}
	}
	return false
}

func (h *hunt) count(t *trial) {
	if !t.fails() {
		for property, finding := range t.Report.Findings {
			if finding.Verdict == checker.Unknown {
				t.Report.Findings[property] = checker.Finding{Verdict: checker.NotApplicable, Reason: "under these faults nobody was served"}
			}
		}
		h.cell.Add(suite.CellOf(t.Outcome, h.Seed, ""))
	}
	if h.Progress != nil {
		h.Progress()
	}
}

// random returns a source for one purpose, which no other use disturbs.
func (h *hunt) random(purpose, n int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(h.Seed)*0x9e3779b97f4a7c15+uint64(purpose), uint64(n)*0xbf58476d1ce4e5b9))
}
