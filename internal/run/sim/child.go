package sim

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/judge"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/strategies"
)

// childVariable marks a process that a Pool started.
const childVariable = "LOCKBENCH_SIM_CHILD"

// greeting ends whatever the program printed before it became a simulator.
const greeting = "lockbench simulator ready\n"

// gcPercent is high because the live heap is small: the default would collect during every run.
const gcPercent = 800

// maxLeaks is how many leaking runs a process makes before it is replaced.
const maxLeaks = 100

// order asks a simulator's process for a run.
type order struct {
	Job *engine.Job
	// EmptyPools asks it to empty every sync.Pool before each run.
	EmptyPools bool
}

type answer struct {
	Outcome engine.Outcome
	// Unfit is set in place of Outcome if the simulator cannot run the lock.
	Unfit *UnfitError
	// Last says that the process is about to exit.
	Last bool
}

// ServeIfChild turns a program that a Pool started into a simulator, and then
// never returns. Call it first in main or TestMain.
func ServeIfChild(registry strategies.Registry) {
	if os.Getenv(childVariable) != "" {
		matchAll := func(string, string) (bool, error) { return true, nil }
		testing.Main(matchAll, []testing.InternalTest{{Name: "Simulator", F: func(t *testing.T) { Serve(t, registry) }}}, nil, nil)
	}
}

// Serve answers its parent's jobs, and exits the process when there are no more.
func Serve(t *testing.T, registry strategies.Registry) {
	out := bufio.NewWriter(os.Stdout)
	os.Stdout = os.Stderr // A lock may print.
	// A terminal signals the whole group, and the parent decides what that means.
	signal.Ignore(os.Interrupt, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM)
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(2 << 30)
	simulator := NewSimulator(t)
	jobs, answers := gob.NewDecoder(bufio.NewReader(os.Stdin)), gob.NewEncoder(out)
	_, err := out.WriteString("\n" + greeting)
	for leaks, last := 0, false; err == nil && out.Flush() == nil && !last; {
		var o order
		if jobs.Decode(&o) != nil {
			break
		}
		simulator.emptyPools = o.EmptyPools
		outcome, leaked, failure := simulator.answer(o.Job, registry)
		if leaked {
			leaks++
		}
		last = simulator.frozen || leaks == maxLeaks
		a := answer{Outcome: outcome, Last: last}
		if a.Unfit, _ = errors.AsType[*UnfitError](failure); failure != nil {
			a.Outcome = engine.Failure(failure.Error())
		}
		err = answers.Encode(a)
	}
	// Under go test, an exit code of zero from inside a test is a panic.
	os.Exit(1)
}

func (s *Simulator) answer(job *engine.Job, registry strategies.Registry) (outcome engine.Outcome, leaked bool, err error) {
	strategy, err := registry.Find(job.Strategy)
	if err != nil {
		return outcome, false, fmt.Errorf("the simulator's process lacks the strategy: %w", err)
	}
	setup := &run.Setup{Scenario: &job.Scenario, Strategy: strategy, Seed: job.Seed, Items: job.Scenario.Items()}
	if field := job.Scenario.NeedsLive(); field != "" {
		return outcome, false, &UnfitError{Reason: "the simulator lacks " + field}
	} else if reason := setup.Mismatch(); reason != "" {
		return engine.Outcome{Report: checker.Uniform(checker.NotApplicable, reason)}, false, nil
	}
	recording, err := s.Run(setup, job.Trace)
	if err != nil {
		return outcome, false, err
	}
	outcome = judge.Judge(job, recording.History, recording.Placements)
	if recording.Leak != "" {
		outcome.Notes = append(outcome.Notes, recording.Leak)
	}
	if job.Twice {
		again, err := s.Run(setup, false)
		if err != nil {
			return outcome, false, err
		}
		if !slices.EqualFunc(recording.History.Events, again.History.Events, sameEvent) {
			outcome.Notes = append(outcome.Notes, doesNotReplay)
		}
	}
	return outcome, recording.Leak != "", nil
}

const doesNotReplay = "the lock does not replay: one seed gave two histories. Its verdicts stand, but a replay may differ. " +
	"Look for math/rand/v2, a range over a map, a select with two ready cases, or state that outlives NewLocker"

func sameEvent(a, b history.Event) bool {
	same := a.Info() == b.Info()
	a.Detail, b.Detail = nil, nil
	return same && a == b
}
