package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/words"
	"github.com/lockbench/lockbench/results"
)

// layouts holds the commands whose results are not shown as a matrix.
var layouts = map[string]func(*text, *results.Results){"replay": (*text).stories, "check": (*text).stories}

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
	strategies, scenarios := r.StrategyNames(), r.ScenarioNames()
	t.line("%s", headline(r))
	t.blank()
	rows := [][]string{append([]string{"strategy"}, scenarios...)}
	for _, strategy := range strategies {
		row := []string{strategy}
		for _, scenario := range scenarios {
			row = append(row, cellSummary(r.Cell(strategy, scenario)))
		}
		rows = append(rows, row)
	}
	t.table(1, rows)
	t.blank()
	t.line("held: not broken in these runs    n/a: nothing to strike or check    +N: items oversold, at worst")
	t.line("E: two workers inside   L: a lock stolen or lost   S: the stock is wrong   P: stuck for good")
	if len(strategies) == 1 || len(scenarios) == 1 {
		t.blank()
		t.costs(r)
	}
	t.example(r)
	t.troubles(r)
}

// headline says how much evidence the verdicts rest on.
func headline(r *results.Results) string {
	line := fmt.Sprintf("Verdicts of %s in each cell, from seed %d", words.Count(r.Runs, "run"), r.Seed)
	if r.Shard != nil {
		line = fmt.Sprintf("Verdicts of shard %s of %s in each cell, from seed %d", r.Shard, words.Count(r.Runs, "run"), r.Seed)
	}
	if simulated(r) {
		return line + ", in simulated time"
	}
	return line + ", on real servers"
}

func simulated(r *results.Results) bool {
	return slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.Simulated })
}

// initials abbreviates properties: "ELS".
func initials(properties []checker.Property) string {
	var letters string
	for _, property := range properties {
		letters += strings.ToUpper(string(property[:1]))
	}
	return letters
}

// cellSummary is a cell in a few characters: "held", or "BROKEN ES +3".
func cellSummary(c *results.Cell) string {
	switch {
	case c == nil || c.Runs == 0:
		return "-"
	case c.Verdict() != checker.Broken:
		return string(c.Verdict())
	case c.Oversold > 0:
		return fmt.Sprintf("BROKEN %s +%d", initials(c.With(checker.Broken)), c.Oversold)
	}
	return "BROKEN " + initials(c.With(checker.Broken))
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
	var best *results.Cell
	for i := range slices.Backward(r.Cells) {
		c := &r.Cells[i]
		if c.Verdict() == checker.Broken && (best == nil || interest(r, c) >= interest(r, best)) {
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

func interest(r *results.Results, c *results.Cell) int {
	score := 0
	if c.Properties.Stock.Verdict == checker.Broken {
		score += 4
	}
	if slices.ContainsFunc(r.Strategies, func(s results.Strategy) bool { return s.Name == c.Strategy && s.Flaw == "" }) {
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
		t.line("Passed: nothing went against %s.", demands(g))
		return
	}
	t.line("FAILED against %s:", demands(g))
	for i, failure := range g.Failures {
		t.paragraph("  ", failure.Cell+": "+failure.Problem)
		if next := g.Failures[i+1:]; failure.Replay != "" && (len(next) == 0 || next[0].Replay != failure.Replay) {
			t.line("    %s", failure.Replay)
		}
	}
}

// demands names what a gate asked for.
func demands(g *results.Gate) string {
	var asked []string
	if len(g.Required) > 0 {
		asked = append(asked, "the requirement of "+words.List("and", g.Required...))
	}
	if g.Compared {
		asked = append(asked, "the baseline")
	}
	return words.List("and", asked...)
}

// troubles explains unknown verdicts and passes on notes, once for each strategy.
func (t *text) troubles(r *results.Results) {
	type trouble struct{ strategy, text string }
	var told []trouble
	tell := func(c *results.Cell, label, text string) {
		if slices.Contains(told, trouble{c.Strategy, text}) {
			return
		}
		if told = append(told, trouble{c.Strategy, text}); len(told) == 1 {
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
