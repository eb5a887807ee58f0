// Package search looks for faults under which a strategy fails the duties of its
// kind, and shrinks what it finds.
//
// It runs some small workloads with no fault, then with one fault at each distinct
// state that they reach, then with a second fault at each new state that the first has
// led to, and then with random mixes. That is a numbered sequence of runs which depends
// only on the strategy, the seed and the budget, so neither the number of cores nor
// sharding can change the answer.
//
// A search in real time goes through the same stages, on workloads of its own. Its runs
// do not repeat exactly, so each find must come back on real processes before it counts.
package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Budgets, in runs for one strategy. The least lets every workload run with no fault.
const (
	DefaultBudget = 20_000
	// RealTimeBudget is the default in real time.
	RealTimeBudget = 1_500
	MinBudget      = 20
	MaxBudget      = 100_000_000
)

// Search is a search of each of several strategies.
type Search struct {
	Strategies []strategies.Strategy
	Seed       int64
	// Budget is the most runs for one strategy, over all shards. Shrinking is extra.
	Budget int
	// First ends the search of a strategy at its first bug.
	First  bool
	Shard  *results.Shard
	Replay suite.Replayer
	// Confirm, if set, makes it a search in real time. It is the engine with real processes. There can be no Shard.
	Confirm engine.Engine
	// Progress, if set, is called after each run of the budget.
	Progress func()
	// Note, if set, is told of the steps beyond the budget that take minutes in real time. Calls may overlap.
	Note func(text string)

	// unmerged tries every placement, and workloads replaces the usual ones. They are for tests.
	unmerged  bool
	workloads []testbed
}

// Size is the most runs that the shard makes of its budget.
func (s *Search) Size() int { return s.Shard.Share(s.Budget) * len(s.Strategies) }

func (s *Search) realTime() bool { return s.Confirm != nil }

func (s *Search) note(text string) {
	if s.Note != nil {
		s.Note(text)
	}
}

// Run searches. If it returns an error, the results hold the finished strategies.
func (s *Search) Run(ctx context.Context, eng engine.Engine) (*results.Results, error) {
	r := suite.Describe("search", s.Strategies, nil)
	r.Seed, r.Runs, r.Shard = s.Seed, s.Budget, s.Shard
	for _, strategy := range s.Strategies {
		h := &hunt{Search: s, engine: eng, strategy: strategy, repertoire: newRepertoire(strategy), testbeds: s.workloads, stopAt: math.MaxInt}
		if h.testbeds == nil && s.realTime() {
			h.testbeds = realTimeTestbeds(strategy)
		} else if h.testbeds == nil {
			h.testbeds = testbeds(strategy)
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
	testbeds   []testbed
	// bases holds the run of each testbed with no fault, and singles those with one.
	bases, singles []*node
	// Each single is either traced, so that pairs can follow from it, or postponed.
	traced, postponed []*node

	// begun is the number of runs in the stages so far. No run after stopAt is needed.
	begun, stopAt int
	cell          results.Cell
	coverage      results.Coverage
	// finds holds the first run to show each bug, by the bug's name.
	finds map[string]*find
	// brokenAnyway holds the chains of properties that break with no fault. Such a bug shows
	// under every fault, in many shapes, and is reported once.
	brokenAnyway map[int]bool

	// In real time, suspects holds the finds that have yet to come back, and stalled is a run that the machine spoilt.
	suspects  []*find
	dismissed int
	stalled   *trial
	elapsed   time.Duration
}

// trial is a scenario with the outcome of its run.
type trial struct {
	scenario workload.Scenario
	engine.Outcome
}

func (h *hunt) run(ctx context.Context) (results.Cell, error) {
	h.finds, h.brokenAnyway = map[string]*find{}, map[int]bool{}
	for _, stage := range []func(context.Context) error{h.noFault, h.oneFault, h.moreFaults} {
		if err := stage(ctx); err != nil {
			return results.Cell{}, err
		} else if h.stopAt < h.begun {
			break
		}
	}
	summary := results.Search{Duties: checker.DescribeDuties(h.strategy.Kind), Places: places}
	if h.realTime() {
		summary.Places, summary.Dismissed, summary.Elapsed = realTimePlaces, h.dismissed, h.elapsed
		// A search that the machine has disturbed so much is no evidence.
		if 10*h.coverage.Stalled > h.begun {
			h.cell.Add(suite.CellOf(h.stalled.Outcome, h.Seed, ""))
		}
	}
	for i := range h.testbeds {
		summary.Workloads = append(summary.Workloads, h.testbeds[i].String())
	}
	summary.Faults = h.repertoire.names()
	if h.stopAt == math.MaxInt {
		h.coverage.WholeWorkloads = h.wholeWorkloads()
		summary.Coverage, summary.Stalls = &h.coverage, h.worstStalls()
	}
	cell := h.name(h.cell, summary)
	found, err := h.conclude(ctx, summary)
	cell.SetFinds(found)
	return cell, err
}

const (
	eachState      = "each step and each command, once for each distinct state: who is inside, who believes that they hold the lock, "
	places         = eachState + "whose key Redis has, who waits, and what earlier faults have left"
	realTimePlaces = eachState + "who waits, and what earlier faults have left"
)

// name makes a cell this search's.
func (h *hunt) name(cell results.Cell, summary results.Search) results.Cell {
	cell.Strategy, cell.Scenario, cell.Search = h.strategy.Name, "search", &summary
	cell.Engine, cell.Simulated = h.engine.Name(), h.engine.Name() == engine.Sim
	return cell
}

func (h *hunt) job(scenario workload.Scenario) *engine.Job {
	return &engine.Job{Strategy: h.strategy.Name, Scenario: scenario, Seed: h.Seed, Duties: h.strategy.Kind}
}

func (h *hunt) tracedJob(scenario workload.Scenario) *engine.Job {
	job := h.job(scenario)
	job.Trace, job.Unmerged = true, h.unmerged
	return job
}

// noVerdict reports a run that should have had an answer and has none. A fault may
// leave nobody served and so prove nothing, but a run with no fault must do some work.
func (t *trial) noVerdict() bool {
	return len(t.Symptoms) == 0 && (t.Failed || len(t.scenario.Faults) == 0 && !t.answered())
}

// answered reports that every property has a verdict.
func (t *trial) answered() bool {
	return !slices.ContainsFunc(checker.Properties, func(p checker.Property) bool { return t.Report.Findings[p].Verdict == checker.Unknown })
}

// count adds a run to the cell. One that proved nothing adds no verdict.
func (h *hunt) count(t *trial) {
	if len(t.Symptoms) == 0 && !t.noVerdict() {
		h.cell.Add(h.cellOf(t, ""))
	}
}

// cellOf returns a run's cell. A fault may leave a property with no evidence, and that does not make the search unknown.
func (h *hunt) cellOf(t *trial, replay string) *results.Cell {
	cell := suite.CellOf(t.Outcome, h.Seed, replay)
	for _, property := range cell.With(checker.Unknown) {
		*cell.Properties.Of(property) = results.Property{Verdict: checker.NotApplicable, Seed: h.Seed, Reason: "under these faults the run proved nothing"}
	}
	return cell
}

// The purposes of random sources.
const (
	orderSingles = iota
	orderPairs
	makeMix
)

// random returns a source for one purpose, which no other use disturbs.
func (h *hunt) random(purpose, n int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(h.Seed)*0x9e3779b97f4a7c15+uint64(purpose), uint64(n)*0xbf58476d1ce4e5b9))
}
