package report

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

func (t *text) searches(r *results.Results) {
	for i := range r.Cells {
		if i > 0 {
			t.blank()
		}
		switch c := &r.Cells[i]; {
		case c.Search == nil:
			t.cell(c)
		case c.Search.Found != nil:
			t.counterexample(c)
		default:
			t.coverage(c, r)
		}
	}
}

func (t *text) counterexample(c *results.Cell) {
	found := c.Search.Found
	_, worst := c.Worst()
	size := fmt.Sprintf("%s, %s and %s", words.Count(found.Faults, "fault"), words.Count(found.Workers, "worker"), words.Count(found.Requests, "request"))
	if worst.Verdict == checker.Broken {
		t.paragraph("", fmt.Sprintf("%s BREAKS %s. Run %s of the search found it, and it takes only %s.",
			c.Strategy, words.List("and", c.With(checker.Broken)...), words.Number(c.Runs), size))
		t.paragraph("Its duty: ", c.Search.Duties+".")
		t.line("In simulated time:")
	} else {
		t.paragraph("", fmt.Sprintf("%s has no verdict: run %s of the search, with %s, gave no answer.", c.Strategy, words.Number(c.Runs), size))
	}
	t.blank()
	t.cell(c)
	t.blank()
	t.line("Replay it:")
	t.line("  %s", worst.Replay)
}

func (t *text) coverage(c *results.Cell, r *results.Results) {
	scope := ""
	if r.Shard != nil {
		scope = ", as shard " + r.Shard.String()
	}
	t.paragraph("", fmt.Sprintf("%s held: no duty was broken in %s from seed %d%s.", c.Strategy, words.Count(c.Runs, "simulated run"), r.Seed, scope))
	t.paragraph("  Its duty:    ", c.Search.Duties)
	for _, property := range c.With(checker.NotApplicable) {
		t.paragraph("  Not checked: ", string(property)+": "+c.Properties.Of(property).Reason)
	}
	if covered := c.Search.Coverage; covered != nil {
		t.line("  No fault:    %s", tried(covered.None, "workloads"))
		t.paragraph("  One fault:   ", tried(covered.One, "placements")+", at "+c.Search.Places)
		t.line("  Two faults:  %s", tried(covered.Two, "placements"))
		t.line("  2 to 5:      %s at random", words.Count(covered.Mixes, "run"))
	}
	t.paragraph("  Faults:      ", strings.Join(c.Search.Faults, ", "))
	label := "  Workloads:   "
	for _, workload := range c.Search.Workloads {
		t.paragraph(label, workload)
		label = strings.Repeat(" ", len(label))
	}
	for _, note := range c.Notes {
		t.paragraph("Note: ", note+".")
	}
}

func tried(t results.Tried, what string) string {
	if t.Runs == t.Possible && t.Runs > 0 {
		return "all " + words.Number(t.Runs) + " " + what
	}
	return words.Number(t.Runs) + " of " + words.Number(t.Possible) + " " + what
}
