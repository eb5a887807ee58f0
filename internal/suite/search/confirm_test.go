package search

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
)

// standIn plays the engine with real processes. It changes each job, or its outcome, and leaves the run to the simulator.
type standIn struct {
	engine.Engine
	run func(job engine.Job) (engine.Outcome, error)
}

func (s standIn) Run(_ context.Context, job *engine.Job) (engine.Outcome, error) { return s.run(*job) }

func TestAFindInRealTimeCountsOnlyIfItComesBack(t *testing.T) {
	var runs atomic.Int64
	mended := func(job engine.Job) (engine.Outcome, error) {
		job.Strategy = "token-lua"
		return pool.Run(t.Context(), &job)
	}
	for name, c := range map[string]struct {
		run  func(engine.Job) (engine.Outcome, error)
		want checker.Verdict
	}{
		"never": {mended, checker.Held},
		"every other time": {func(job engine.Job) (engine.Outcome, error) {
			if runs.Add(1)%2 == 0 {
				return mended(job)
			}
			return pool.Run(t.Context(), &job)
		}, checker.Broken},
		"stalled": {func(engine.Job) (engine.Outcome, error) {
			return engine.Outcome{Stalled: true, Report: checker.Uniform(checker.Unknown, "the machine stalled")}, nil
		}, checker.Unknown},
	} {
		// Each failed attempt of finally-del frees the holder's lock, so it breaks with no fault.
		cell := search(t, builtin("finally-del"), Search{Seed: 1, Budget: MinBudget, Confirm: standIn{pool, c.run}})
		switch found := cell.Search.Found; {
		case cell.Verdict() != c.want:
			t.Errorf("%s: the verdict is %s, want %s", name, cell.Verdict(), c.want)
		case c.want == checker.Held && (found != nil || cell.Search.Dismissed == 0):
			t.Errorf("%s: found %v, and dismissed %d", name, found, cell.Search.Dismissed)
		case c.want == checker.Broken && (found.Confirmed.Tries != finalTries || found.Confirmed.CameBack < 2 || found.Confirmed.CameBack > 3 || cell.Story == nil):
			t.Errorf("%s: it came back %+v, with the story %v", name, found.Confirmed, cell.Story)
		}
	}
}

// With fewer than three workers, the lock here shows its flaw only in the first of every five runs of a scenario.
func TestAFindIsNotShrunkToOneThatSeldomComesBack(t *testing.T) {
	var (
		mu   sync.Mutex
		runs = map[string]int{}
	)
	fickle := standIn{pool, func(job engine.Job) (engine.Outcome, error) {
		mu.Lock()
		s := job.Scenario
		name := fmt.Sprint(s.Servers, s.Workers, s.Requests, s.TTL, s.Wait, s.Rate, s.Faults)
		if runs[name]++; s.Servers*s.Workers < 3 && runs[name]%5 != 1 {
			job.Strategy = "token-lua"
		}
		mu.Unlock()
		return pool.Run(t.Context(), &job)
	}}
	s := Search{Strategies: []strategies.Strategy{builtin("finally-del")}, Seed: 1, Budget: MinBudget, First: true, Confirm: fickle, Replay: suite.CommandLine("lockbench")}
	r, err := s.Run(t.Context(), fickle)
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Cells[0].Search.Found.Confirmed; got.CameBack != finalTries {
		t.Errorf("it came back %+v", got)
	}
}

func TestASearchThatTheMachineDisturbedHasNoVerdict(t *testing.T) {
	var runs atomic.Int64
	shaky := standIn{pool, func(job engine.Job) (engine.Outcome, error) {
		if len(job.Scenario.Faults) > 0 && runs.Add(1)%4 == 0 {
			return engine.Outcome{Stalled: true, Report: checker.Uniform(checker.Unknown, "the machine stalled")}, nil
		}
		return pool.Run(t.Context(), &job)
	}}
	s := Search{Strategies: []strategies.Strategy{builtin("token-lua")}, Seed: 1, Budget: 43, Confirm: pool, Replay: suite.CommandLine("lockbench")}
	r, err := s.Run(t.Context(), shaky)
	if err != nil {
		t.Fatal(err)
	}
	// Three runs have no fault, and a quarter of the other forty stall.
	if c, n := r.Cells[0], r.Cells[0].Search.Coverage; c.Verdict() != checker.Unknown || n.Stalled != 10 || n.One.Runs != 30 || n.WholeWorkloads != 0 {
		t.Errorf("the verdict is %s, with coverage %+v", c.Verdict(), n)
	}
}
