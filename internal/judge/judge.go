// Package judge turns the history of a run into its outcome: the checker's verdicts,
// and the story that explains them.
package judge

import (
	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/judge/story"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/plan"
)

// Judge checks the history of a job's run. placements is its trace, if it has one.
func Judge(job *engine.Job, h *history.History, placements []plan.Placement) engine.Outcome {
	check := checker.Check
	if job.Duties != "" {
		check = func(h *history.History) (checker.Report, error) {
			return checker.CheckDuties(h, job.Duties)
		}
	}
	report, err := check(h)
	if err != nil {
		return engine.Failure("the run's history contradicts itself: " + err.Error())
	}
	outcome := engine.Outcome{Report: report, Failed: h.Events.Len() > 0 && h.Events.Op(h.Events.Len()-1) == history.Abort}
	outcome.Symptoms = symptoms(h, report)
	if job.Trace {
		outcome.Positions, outcome.Fingerprint = explore(h, placements, int(job.Scenario.Requests), job.Unmerged), fingerprint(h)
		outcome.Fault = story.FirstFault(h)
	}
	if job.Tell == engine.TellAlways || job.Tell == engine.TellIfBroken && len(report.Broken()) > 0 {
		outcome.Story = story.Tell(h, report)
		outcome.Story.Seed = job.Seed
	}
	if job.KeepHistory {
		outcome.History = h
	}
	return outcome
}
