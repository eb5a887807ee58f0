// Package digest says what results come to, once for every form of report.
package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Outcome sorts cells by what they would mean to a shop.
type Outcome string

// The outcomes, from the worst. LockBroken is a broken lock that did the stock no harm.
const (
	StockWrong    Outcome = "stock-wrong"
	Stuck         Outcome = "stuck"
	LockBroken    Outcome = "lock-broken"
	Unknown       Outcome = "unknown"
	Held          Outcome = "held"
	NotApplicable Outcome = "not-applicable"
)

// Outcomes lists the outcomes in the order of a legend.
var Outcomes = []Outcome{Held, LockBroken, StockWrong, Stuck, Unknown, NotApplicable}

// OutcomeOf returns a cell's worst outcome.
func OutcomeOf(c *results.Cell) Outcome {
	switch property, worst := c.Worst(); {
	case worst.Verdict == checker.Held:
		return Held
	case worst.Verdict == checker.Unknown:
		return Unknown
	case worst.Verdict != checker.Broken:
		return NotApplicable
	case property == checker.Stock:
		return StockWrong
	case property == checker.Progress:
		return Stuck
	}
	return LockBroken
}

// Meaning explains an outcome in a legend.
func (o Outcome) Meaning() string {
	return map[Outcome]string{
		Held: "not broken in these runs", LockBroken: "lock broken, stock right", StockWrong: "stock wrong",
		Stuck: "stuck for good", Unknown: "no verdict", NotApplicable: "nothing to strike or check",
	}[o]
}

// Breach says in a few words what it is for a property to break.
func Breach(property checker.Property) string {
	return map[checker.Property]string{
		checker.Exclusion: "two inside", checker.Lease: "lock lost", checker.Stock: "stock wrong", checker.Progress: "stuck",
	}[property]
}

// The legends of Summary.
const (
	VerdictKey = "held: not broken in these runs    n/a: nothing to strike or check    +N: items oversold, at worst"
	LetterKey  = "E: two workers inside   L: a lock stolen or lost   S: the stock is wrong   P: stuck for good"
)

// Letters abbreviates what a cell broke: "ELS".
func Letters(c *results.Cell) string {
	var letters string
	for _, property := range c.With(checker.Broken) {
		letters += strings.ToUpper(string(property[:1]))
	}
	return letters
}

// Summary is a cell in a few characters: "held", or "BROKEN ES +3".
func Summary(c *results.Cell) string {
	switch {
	case c == nil || c.Runs == 0:
		return "-"
	case c.Verdict() != checker.Broken:
		return string(c.Verdict())
	case c.Oversold > 0:
		return fmt.Sprintf("BROKEN %s +%d", Letters(c), c.Oversold)
	}
	return "BROKEN " + Letters(c)
}

// Phrase is a cell in plain words: "held", "oversold 3" or "stuck".
func Phrase(c *results.Cell) string {
	switch property, worst := c.Worst(); {
	case worst.Verdict != checker.Broken:
		return string(worst.Verdict)
	case property == checker.Stock && c.Oversold > 0:
		return "oversold " + words.Number(c.Oversold)
	default:
		return Breach(property)
	}
}

// Brief is a cell in one short word: its letters, or else its verdict.
func Brief(c *results.Cell) string {
	if c.Verdict() == checker.Unknown {
		return "?"
	}
	return cmp.Or(Letters(c), string(c.Verdict()))
}

// Tally gives the runs behind Phrase: "in 3 of 20 runs", or "in 20 runs".
func Tally(c *results.Cell) string {
	_, worst := c.Worst()
	return tally(worst, c.Runs)
}

func tally(p *results.Property, runs int) string {
	if p.Verdict == checker.Broken && runs > 1 {
		return fmt.Sprintf("in %s of %s", words.Number(p.BrokenRuns), words.Count(runs, "run"))
	}
	return "in " + words.Count(runs, "run")
}

// Grounds says what a verdict rests on: the runs, and the witness or the reason.
func Grounds(c *results.Cell, property checker.Property) string {
	switch p := c.Properties.Of(property); {
	case p.Witness != nil:
		return tally(p, c.Runs) + ": " + p.Witness.Sentence
	case p.Reason != "":
		return p.Reason
	default:
		return tally(p, c.Runs)
	}
}

// Cost lists what a cell's runs cost.
func Cost(c *results.Cell) string {
	parts := []string{
		"served " + words.Number(c.Served), "turned away " + words.Number(c.TurnedAway),
		"longest stall " + words.Duration(c.LongestStall), "longest wait " + words.Duration(c.LongestWait),
	}
	if c.RoundTrips > 0 {
		parts = append(parts, fmt.Sprintf("%.1f round trips per sale", c.RoundTripsPerSale()))
	}
	if c.ExpiredOnArrival > 0 {
		parts = append(parts, words.Count(c.ExpiredOnArrival, "lock")+" expired on arrival")
	}
	return strings.Join(parts, ", ")
}

// Simulated reports whether any of the results' times are virtual.
func Simulated(r *results.Results) bool {
	return slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.Simulated })
}

// Evidence says how much the verdicts rest on.
func Evidence(r *results.Results) string {
	runs := words.Count(r.Runs, "run")
	if r.Shard != nil {
		runs = fmt.Sprintf("shard %s of %s", r.Shard, runs)
	}
	line := fmt.Sprintf("Verdicts of %s in each cell, from seed %d", runs, r.Seed)
	switch r.Command {
	case "check":
		line = "Verdicts of one saved history"
	case "search":
		line = fmt.Sprintf("Verdicts of a search from seed %d", r.Seed)
	}
	if Simulated(r) {
		line += ", in simulated time"
	} else if r.Command != "check" {
		line += ", on real servers"
	}
	if r.Interrupted {
		line += " (interrupted: only the finished cells)"
	}
	return line
}

// Percent writes a share: "35%". Only none is 0%, and only all is 100%.
func Percent(share float64) string {
	switch {
	case 0 < share && share < 0.005:
		return "<1%"
	case 0.995 <= share && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Figure writes a measured number to about three significant digits.
func Figure(f float64) string {
	if f >= 99.95 && f < 1e15 {
		return words.Number(int64(f + 0.5))
	}
	return fmt.Sprintf("%.3g", f)
}
