package sim

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/judge"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// childVariable marks a process that a Pool started.
const childVariable = "LOCKBENCH_SIM_CHILD"

// greeting ends whatever the program printed before it became a simulator.
const greeting = "lockbench simulator ready\n"

// gcPercent lets the garbage of a run grow to some tens of megabytes. Go's default would
// collect during every small run, and would double the memory of a large one.
func gcPercent(s *workload.Scenario) int {
	const mostForSmall, leastForLarge = 800, 25
	size := max(s.Requests, 100*s.Servers*s.Workers)
	return min(mostForSmall, leastForLarge+int(4_000_000/size))
}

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
	simulator := NewSimulator(t)
	jobs, answers := gob.NewDecoder(bufio.NewReader(os.Stdin)), gob.NewEncoder(out)
	_, err := out.WriteString("\n" + greeting)
	for leaks, last := 0, false; err == nil && out.Flush() == nil && !last; {
		var o order
		if jobs.Decode(&o) != nil {
			break
		}
		simulator.emptyPools = o.EmptyPools
		debug.SetGCPercent(gcPercent(&o.Job.Scenario))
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
		if !recording.History.Events.Equal(again.History.Events) {
			outcome.Notes = append(outcome.Notes, doesNotReplay)
		}
	}
	return outcome, recording.Leak != "", nil
}

const doesNotReplay = "the lock does not replay: one seed gave two histories. Its verdicts stand, but a replay may differ. " +
	"Look for math/rand/v2, a range over a map, a select with two ready cases, or state that outlives NewLocker"
