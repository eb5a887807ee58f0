package results

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
)

// seeksViolations reports whether the command's purpose is to say if anything is
// broken. The others compare strategies, some of which are flawed on purpose.
func (r *Results) seeksViolations() bool { return r.Command == "check" || r.Command == "search" }

// Failures lists why results should fail a CI job: the demands that they did not
// meet, and any violation that a check or a search was looking for.
func (r *Results) Failures() []Failure {
	var failures []Failure
	if r.seeksViolations() {
		for i := range r.Cells {
			for _, property := range r.Cells[i].With(checker.Broken) {
				failures = append(failures, r.Cells[i].violation(property))
			}
		}
	}
	if r.Gate != nil {
		for _, failure := range r.Gate.Failures {
			if !slices.Contains(failures, failure) {
				failures = append(failures, failure)
			}
		}
	}
	return failures
}

// Interruption is the doubt about results whose command was stopped.
const Interruption = "the command was interrupted, so the results are incomplete"

// Doubts lists why results are not a whole answer. They pass only if they have
// neither failures nor doubts.
func (r *Results) Doubts() []string {
	var doubts, cells []string
	if r.Interrupted {
		doubts = append(doubts, Interruption)
	}
	for i := range r.Cells {
		if doubt := r.Doubt(&r.Cells[i]); doubt != "" {
			cells = append(cells, r.Cells[i].Label()+": "+doubt)
		}
	}
	if len(cells) > 1 {
		return append(doubts, words.Count(len(cells), "cell")+" lack a verdict, such as "+cells[0])
	}
	return append(doubts, cells...)
}

// Doubt says why one of the cells leaves the command without an answer, or returns "".
func (r *Results) Doubt(c *Cell) string {
	if unknown := c.With(checker.Unknown); len(unknown) > 0 {
		return c.explain(unknown, "unknown")
	} else if r.seeksViolations() && c.Runs > 0 && c.Verdict() == checker.NotApplicable {
		return c.explain(checker.Properties, "n/a") + ", so nothing was checked"
	}
	return ""
}

// explain says that properties have a verdict, and gives each different reason.
func (c *Cell) explain(properties []checker.Property, verdict string) string {
	text, reasons := words.List("and", properties...)+" are "+verdict, []string{}
	if len(properties) == 1 {
		text = string(properties[0]) + " is " + verdict
	} else if len(properties) == len(checker.Properties) {
		text = "every property is " + verdict
	}
	for _, property := range properties {
		if reason := c.Properties.Of(property).Reason; reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if len(reasons) > 0 {
		text += " (" + strings.Join(reasons, "; ") + ")"
	}
	return text
}
