package document

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// Account is all that there is to say of one cell: its story, verdicts and costs.
type Account struct {
	*results.Cell
	// Title is empty where the blocks before the account have introduced it.
	Title    string
	Verdicts []Verdict
	// Figures are a line each, and Replay is the command that makes the story's run again.
	Figures []string
	Replay  string
}

// Verdict is a cell's verdict on one property.
type Verdict struct {
	Property checker.Property
	Verdict  checker.Verdict
	Grounds  string
}

// Kind implements Block.
func (*Account) Kind() string { return "account" }

// NewAccount returns the account of a cell, with no title.
func NewAccount(c *results.Cell) *Account {
	_, worst := c.Worst()
	a := &Account{Cell: c, Replay: worst.Replay}
	if c.Story != nil && c.Story.Seed != worst.Seed {
		a.Replay = c.Story.Replay // Older results may tell another run than their worst.
	}
	for _, property := range checker.Properties {
		a.Verdicts = append(a.Verdicts, Verdict{property, c.Properties.Of(property).Verdict, digest.Grounds(c, property)})
	}
	if c.Requests() == 0 {
		return a
	}
	worstRun, allRuns := "", ""
	if c.JudgedRuns() > 1 {
		worstRun, allRuns = "at worst in one run: ", "in all runs: "
	}
	if digest.Judged(c) {
		a.Figures = append(a.Figures, worstRun+counts(c))
	}
	a.Figures = append(a.Figures, allRuns+digest.Cost(c))
	return a
}

// counts says how far the stock went wrong.
func counts(c *results.Cell) string {
	text := fmt.Sprintf("sold beyond the stock %d, lost updates %d, vanished %d", c.Oversold, c.LostUpdates, c.Vanished)
	if c.SoldTwice > 0 {
		return fmt.Sprintf("sold twice %d, %s", c.SoldTwice, text)
	}
	return text
}

// replay tells each strategy's run.
func (d *Document) replay(r *results.Results) {
	d.Headline = digest.NewGrid(r).Answer()
	d.Body = []Section{only(Page, Charts{})}
	for _, c := range digest.Cells(r) {
		d.Body = append(d.Body, told(c, fmt.Sprintf("%s, seed %d", c.Label(), r.Seed)))
	}
}

func (d *Document) check(r *results.Results) {
	c := &r.Cells[0]
	d.Evidence = "Verdicts of one saved history" + digest.Clock(c)
	switch name := digest.Name(c.Scenario); c.Verdict() {
	case checker.Broken:
		d.Headline = name + " breaks " + words.List("and", c.With(checker.Broken)...)
	case checker.Held:
		d.Headline = name + " keeps " + words.List("and", c.With(checker.Held)...)
		if unchecked := c.With(checker.NotApplicable); len(unchecked) > 0 {
			d.Headline += "; " + words.List("and", unchecked...) + " could not be checked"
		}
	default:
		d.Headline = "No verdict on " + name
	}
	d.Body = []Section{told(c, c.Scenario)}
}

func told(c *results.Cell, title string) Section {
	a := NewAccount(c)
	if a.Title = title; c.Simulated {
		a.Title += ", in simulated time"
	}
	return section("", a)
}

// troubles explains unknown verdicts and passes on notes, once for each strategy.
func troubles(r *results.Results) Section {
	var blocks []Block
	seen := map[[2]string]bool{}
	tell := func(c *results.Cell, label, text string) {
		if key := [2]string{c.Strategy, text}; !seen[key] {
			seen[key], blocks = true, append(blocks, Paragraph{label, c.Label() + ": " + text + "."})
		}
	}
	for _, c := range digest.Cells(r) {
		for _, property := range c.With(checker.Unknown) {
			tell(c, "Unknown", c.Properties.Of(property).Reason)
		}
		for _, note := range c.Notes {
			tell(c, "Note", note)
		}
	}
	return section("", firstFew(blocks)...)
}

// example shows one failure where the others cannot be opened. That of a sound
// lock teaches more than that of a flawed one.
func example(r *results.Results, g *digest.Grid) Section {
	broken := slices.DeleteFunc(digest.Cells(r), func(c *results.Cell) bool { return c.Verdict() != checker.Broken })
	if len(broken) == 0 {
		return Section{}
	}
	interest := func(c *results.Cell) (score int) {
		if digest.Wrong(c) {
			score += 4
		}
		if g.Flaws[c.Strategy] == "" {
			score += 2
		}
		if c.Story != nil && slices.ContainsFunc(c.Story.Timeline.Marks, func(m results.Mark) bool { return m.Fault == "pause" }) {
			score++
		}
		return score
	}
	best := slices.MaxFunc(broken, func(a, b *results.Cell) int { return interest(a) - interest(b) })
	s := only(Terminal, say("For example, %s.", digest.Violation(best)))
	if _, worst := best.Worst(); worst.Replay != "" {
		s.Blocks = append(s.Blocks, say("Replay it, or any other cell, as a story:"), Command(worst.Replay))
	}
	return s
}
