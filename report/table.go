package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// layouts holds the commands whose results are not shown as a matrix.
var layouts = map[string]func(*text, *results.Results){
	"replay": (*text).stories, "check": (*text).stories, "sweep": (*text).sweep, "search": (*text).searches, "bench": (*text).bench,
}

// Table prints results for a person at a terminal, in the way that suits their command.
func Table(w io.Writer, r *results.Results) error {
	var t text
	if layout, ok := layouts[r.Command]; ok {
		layout(&t, r)
	} else {
		t.matrix(r)
	}
	t.gate(r.Gate)
	return t.flush(w)
}

// maxExplained bounds the cells that each part below a matrix goes into.
const maxExplained = 8

func (t *text) matrix(r *results.Results) {
	g := digest.NewGrid(r)
	t.line("%s", digest.Evidence(r))
	t.blank()
	t.table(1, matrixRows(g))
	t.blank()
	t.legend()
	if len(g.Strategies) == 1 || len(g.Situations) == 1 {
		t.blank()
		t.costs(r)
	}
	t.blank()
	t.paragraph("", g.Answer()+".")
	t.example(r)
	t.troubles(r)
}

func matrixRows(g *digest.Grid) [][]string {
	rows := [][]string{append([]string{"strategy"}, g.Situations...)}
	for _, strategy := range g.Strategies {
		row := []string{strategy}
		for _, situation := range g.Situations {
			row = append(row, digest.Summary(g.At(strategy, situation)))
		}
		rows = append(rows, row)
	}
	return rows
}

func (t *text) legend() {
	t.line("%s", digest.VerdictKey)
	t.line("%s", digest.LetterKey)
}

func (t *text) costs(r *results.Results) {
	name, heading := func(c *results.Cell) string { return c.Strategy }, "strategy"
	if len(r.ScenarioNames()) > 1 {
		name, heading = func(c *results.Cell) string { return c.Scenario }, "scenario"
	}
	rows := [][]string{{heading, "broken runs", "served", "turned away", "trips/sale", "longest stall", "longest wait"}}
	for i := range r.Cells {
		c := &r.Cells[i]
		if c.Runs == 0 {
			continue
		}
		broken := 0
		for _, property := range checker.Properties {
			broken = max(broken, c.Properties.Of(property).BrokenRuns)
		}
		rows = append(rows, []string{
			name(c), fmt.Sprintf("%d of %d", broken, c.Runs), words.Number(c.Served), words.Number(c.TurnedAway),
			fmt.Sprintf("%.1f", c.RoundTripsPerSale()), words.Duration(c.LongestStall), words.Duration(c.LongestWait),
		})
	}
	t.table(1, rows)
}

// example shows one failure. That of a sound lock teaches more than that of a flawed one.
func (t *text) example(r *results.Results) {
	sound := map[string]bool{}
	for _, s := range r.Strategies {
		sound[s.Name] = s.Flaw == ""
	}
	var best *results.Cell
	for i := range slices.Backward(r.Cells) {
		c := &r.Cells[i]
		if c.Verdict() == checker.Broken && (best == nil || interest(c, sound) >= interest(best, sound)) {
			best = c
		}
	}
	if best == nil {
		return
	}
	property, worst := best.Worst()
	t.blank()
	t.paragraph("", fmt.Sprintf("For example, %s broke %s in %d of %s:", best.Label(), property, worst.BrokenRuns, words.Count(best.Runs, "run")))
	if worst.Witness != nil {
		t.paragraph("  ", worst.Witness.Sentence+".")
	}
	t.line("Replay it, or any other cell, as a story:")
	t.line("  %s", worst.Replay)
}

func interest(c *results.Cell, sound map[string]bool) int {
	score := 0
	if c.Properties.Of(checker.Stock).Verdict == checker.Broken {
		score += 4
	}
	if sound[c.Strategy] {
		score += 2
	}
	if c.Story != nil && slices.ContainsFunc(c.Story.Timeline.Marks, func(m results.Mark) bool { return m.Fault == "pause" }) {
		score++
	}
	return score
}

func (t *text) gate(g *results.Gate) {
	if g == nil {
		return
	}
	t.blank()
	if len(g.Failures) == 0 {
		t.line("Passed: nothing went against %s.", digest.Demands(g))
		return
	}
	t.line("FAILED against %s:", digest.Demands(g))
	t.failures(g.Failures)
}

func (t *text) failures(failures []results.Failure) {
	for i, failure := range failures {
		t.paragraph("  ", failure.Cell+": "+failure.Problem)
		if next := failures[i+1:]; failure.Replay != "" && (len(next) == 0 || next[0].Replay != failure.Replay) {
			t.line("    %s", failure.Replay)
		}
	}
}

// troubles explains unknown verdicts and passes on notes, once for each strategy.
func (t *text) troubles(r *results.Results) {
	type trouble struct{ strategy, text string }
	told := map[trouble]bool{}
	tell := func(c *results.Cell, label, text string) {
		if told[trouble{c.Strategy, text}] {
			return
		}
		if told[trouble{c.Strategy, text}] = true; len(told) == 1 {
			t.blank()
		}
		if len(told) <= maxExplained {
			t.paragraph(label, c.Label()+": "+text+".")
		}
	}
	for i := range r.Cells {
		c := &r.Cells[i]
		for _, property := range c.With(checker.Unknown) {
			tell(c, "Unknown: ", c.Properties.Of(property).Reason)
		}
		for _, note := range c.Notes {
			tell(c, "Note: ", note)
		}
	}
	if len(told) > maxExplained {
		t.line("%d more are in the results.", len(told)-maxExplained)
	}
}
