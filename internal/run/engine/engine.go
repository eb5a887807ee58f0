// Package engine is the contract between the two engines and the suite.
package engine

import (
	"context"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/judge/story"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/results"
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
	// Only, if set, lists the properties that count. The others are reported as n/a.
	Only []checker.Property
	// KeepHistory asks for Outcome.History, and Trace for Outcome.Placements.
	KeepHistory, Trace bool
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
	Report     checker.Report
	Story      *results.Story
	History    *history.History
	Placements []fault.Placement
	// Notes are warnings that leave the verdicts standing.
	Notes []string
	// Failed says that the harness could not finish the run.
	Failed bool
}

// Judge checks the history of a job's run.
func Judge(job *Job, h *history.History) Outcome {
	report, err := checker.Check(h)
	if err != nil {
		return Failure("the run's history contradicts itself: " + err.Error())
	}
	outcome := Outcome{Report: report, Failed: len(h.Events) > 0 && h.Events[len(h.Events)-1].Op == history.Abort}
	if job.Only != nil && !outcome.Failed {
		outcome.Report = only(job.Only, report)
	}
	if job.Tell == TellAlways || job.Tell == TellIfBroken && len(outcome.Report.Broken()) > 0 {
		outcome.Story = story.Tell(h, outcome.Report)
		outcome.Story.Seed = job.Seed
	}
	if job.KeepHistory {
		outcome.History = h
	}
	return outcome
}

func only(properties []checker.Property, report checker.Report) checker.Report {
	masked := checker.Uniform(checker.NotApplicable, "not a duty of its kind here")
	masked.Cost = report.Cost
	for _, property := range properties {
		if masked.Findings[property] = report.Findings[property]; property == checker.Stock {
			masked.Counts = report.Counts
		}
	}
	return masked
}

// Failure is the outcome of a run that left no history to judge.
func Failure(reason string) Outcome {
	return Outcome{Failed: true, Report: checker.Uniform(checker.Unknown, reason)}
}
