// Package engine is the contract between the two engines and the suite.
package engine

import (
	"cmp"
	"context"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// The engines' names.
const (
	Sim  = "sim"
	Live = "live"
)

// Engine makes runs.
type Engine interface {
	Name() string
	// Slots is how many calls to Run may be under way at once.
	Slots() int
	// Run returns an error only when no further run can be made. A run that
	// fails alone is an Outcome whose verdicts are unknown.
	Run(ctx context.Context, job *Job) (Outcome, error)
	Close() error
}

// Job asks for one run.
type Job struct {
	Strategy string
	Scenario workload.Scenario
	Seed     int64
	Tell     Tell
	// Duties, if set, holds the run only to the duties of that kind of strategy.
	Duties strategies.Kind
	// KeepHistory asks for Outcome.History.
	KeepHistory bool
	// Trace asks for Outcome.Positions: one for each distinct state, or with Unmerged all of them.
	Trace, Unmerged bool
	// Twice asks the simulator to check that the run replays.
	Twice bool
}

// Tell says which runs come with a story.
type Tell int

// The choices of Tell.
const (
	TellNever Tell = iota
	TellIfBroken
	TellAlways
)

// Outcome is a judged run.
type Outcome struct {
	Report  checker.Report
	Story   *results.Story
	History *history.History
	// Symptoms tell the bugs that a run has shown apart.
	Symptoms []Symptom

	// A traced run also has Positions, at which a further fault could strike, and a
	// Fingerprint, which two runs share if the same happened in them. Fault tells its first fault.
	Positions   []Position
	Fingerprint uint64
	Fault       string

	// Notes are warnings that leave the verdicts standing.
	Notes []string
	// Failed says that the harness could not finish the run.
	Failed bool
	// Stalled says that a live run has no verdicts because the machine disturbed every try.
	Stalled bool
}

// Failure says why a run failed or stalled.
func (o *Outcome) Failure() string { return o.Report.Findings[checker.Stock].Reason }

// Position is a point at which a fault could strike, with the state of the run there.
type Position struct {
	// Place and Nth select the point, as a fault's fields would.
	plan.Place
	Nth int
	// Name, Won, Idle and Refusals are those of plan.Placement.
	Name      string
	Won, Idle bool
	Refusals  []refusal.Code
	// State is the same at points where a fault would do the same. Outline is a coarser hash.
	State, Outline uint64
}

// Symptom is how a bug shows.
type Symptom struct {
	// Chain tells violations of safety from those of liveness, and Property is the first of it that broke.
	Chain    int
	Property checker.Property
	// Cause is what became of the lock's key, if that points to the flaw.
	Cause string
}

// String names the bug. One cause is one bug, whichever property it broke.
func (s Symptom) String() string { return cmp.Or(s.Cause, string(s.Property)) }

// Failure is the outcome of a run that left no history to judge.
func Failure(reason string) Outcome {
	return Outcome{Failed: true, Report: checker.Uniform(checker.Unknown, reason)}
}
