package report

import (
	"fmt"
	"io"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// Story prints a cell's story, followed by its verdicts.
func Story(w io.Writer, c *results.Cell) error {
	var t text
	t.cell(c)
	return t.flush(w)
}

func (t *text) stories(r *results.Results) {
	for i := range r.Cells {
		c, title := &r.Cells[i], r.Cells[i].Scenario
		if i > 0 {
			t.blank()
		}
		if r.Command != "check" {
			title = fmt.Sprintf("%s, seed %d", c.Label(), r.Seed)
		}
		if c.Simulated {
			title += ", in simulated time"
		}
		t.line("%s", title)
		t.blank()
		t.cell(c)
	}
}

func (t *text) cell(c *results.Cell) {
	if c.Story != nil && len(c.Story.Lines) > 0 {
		t.story(c.Story)
		t.blank()
	}
	for _, property := range checker.Properties {
		p := c.Properties.Of(property)
		grounds := p.Reason
		if p.Witness != nil {
			grounds = p.Witness.Sentence
		} else if p.Verdict == checker.Held {
			grounds = "in " + words.Count(c.Runs, "run")
		}
		t.paragraph(fmt.Sprintf("%-10s %-8s ", property, verdictWord(p.Verdict)), grounds)
	}
	if c.Requests() > 0 {
		t.blank()
		if c.Properties.Of(checker.Stock).Verdict != checker.NotApplicable {
			t.line("oversold %d, lost updates %d, vanished %d", c.Oversold, c.LostUpdates, c.Vanished)
		}
		t.paragraph("", digest.Cost(c))
	}
	for _, note := range c.Notes {
		t.paragraph("Note: ", note+".")
	}
}

// verdictWord makes a violation stand out without colour.
func verdictWord(v checker.Verdict) string {
	if v == checker.Broken {
		return "BROKEN"
	}
	return string(v)
}

func (t *text) story(s *results.Story) {
	for _, line := range s.Lines {
		at := fmt.Sprintf("%10.4f s  ", line.At.Seconds())
		if line.Broke != "" {
			t.line("%s>>> %s is broken", at, line.Broke)
		} else {
			t.paragraph(fmt.Sprintf("%s%-6s ", at, words.Clip(line.Who, maxCell)), line.Text)
		}
	}
}
