// Package digest says what results come to, once for every form of report.
package digest

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Outcome sorts cells by what they would mean to a shop.
type Outcome string

// The outcomes, from the worst. LockBroken is any other broken property.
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
		Held: "not broken in these runs", LockBroken: "only the lock broke", StockWrong: "oversold, or the stock otherwise wrong",
		Stuck: "sales stuck", Unknown: "no verdict", NotApplicable: "nothing to strike or check",
	}[o]
}

// Tally gives the runs behind Phrase: "in 3 of 20 runs", or "in 20 runs".
func Tally(c *results.Cell) string {
	_, worst := c.Worst()
	return tally(worst, c.JudgedRuns())
}

func tally(p *results.Property, runs int) string {
	with := runs
	switch p.Verdict {
	case checker.Broken:
		with = p.BrokenRuns
	case checker.Held:
		with -= p.UndecidedRuns
	case checker.Unknown:
		if with = p.UndecidedRuns; with == 0 && runs > 1 {
			return "in at least 1 of " + words.Count(runs, "run") // Older results did not count them.
		}
	}
	if runs == 1 || with == runs && p.Verdict != checker.Broken {
		return "in " + words.Count(runs, "run")
	}
	return fmt.Sprintf("in %s of %s", words.Number(with), words.Count(runs, "run"))
}

// Grounds says what a verdict rests on: the runs, and the witness or the reason.
func Grounds(c *results.Cell, property checker.Property) string {
	switch p := c.Properties.Of(property); {
	case p.Witness != nil && c.JudgedRuns() == 1:
		return p.Witness.Sentence
	case p.Witness != nil:
		return fmt.Sprintf("%s, first on seed %d: %s", tally(p, c.Runs), p.Seed, p.Witness.Sentence)
	case p.Reason != "":
		return p.Reason
	default:
		return tally(p, c.JudgedRuns())
	}
}

// Violation says how a broken cell broke its worst property, as a sentence with no full stop.
func Violation(c *results.Cell) string {
	property, worst := c.Worst()
	text := fmt.Sprintf("%s broke %s %s", c.Label(), property, Tally(c))
	if worst.Witness != nil {
		text += ": " + worst.Witness.Sentence
	}
	return text
}

// Kept reports whether a cell, which may be nil, is known to have kept the stock.
func Kept(c *results.Cell) bool {
	return c != nil && c.Properties.Of(checker.Stock).Verdict == checker.Held
}

// Judged reports whether a cell, which may be nil, has a verdict on the stock.
// Without one, its counts of oversold and lost items mean nothing.
func Judged(c *results.Cell) bool { return c != nil && c.Properties.Of(checker.Stock).Decided() }

// Wrong reports whether a cell, which may be nil, got the stock wrong.
func Wrong(c *results.Cell) bool { return Judged(c) && !Kept(c) }

// HasTrips reports whether a cell, which may be nil, has a figure of round trips per
// sale. A benchmark has none where it could not see the lock's commands.
func HasTrips(c *results.Cell) bool {
	return c != nil && c.Sales > 0 && c.RoundTrips > 0 && (c.Bench == nil || len(c.Bench.RoundTripsPerSale.Samples) > 0)
}

// Trips writes a cell's round trips per sale, or a dash.
func Trips(c *results.Cell) string {
	if !HasTrips(c) {
		return "-"
	}
	return fmt.Sprintf("%.1f", c.RoundTripsPerSale())
}

// Stall writes the longest time in which a cell's buyers were not served. A cell may be nil.
func Stall(c *results.Cell) string {
	switch {
	case c == nil || c.Requests() == 0:
		return "-"
	case c.Properties.Of(checker.Progress).Verdict == checker.Broken:
		return Breach(checker.Progress) // The run ended before the stall did.
	}
	return words.Duration(c.LongestStall)
}

// Cost lists what a cell's runs cost.
func Cost(c *results.Cell) string {
	parts := []string{
		"served " + words.Number(c.Served), "turned away " + words.Number(c.TurnedAway),
		"longest stall " + words.Duration(c.LongestStall), "longest wait " + words.Duration(c.LongestWait),
	}
	if HasTrips(c) {
		parts = append(parts, Trips(c)+" round trips per sale")
	}
	if c.ExpiredOnArrival > 0 {
		parts = append(parts, words.Count(c.ExpiredOnArrival, "lock")+" expired on arrival")
	}
	return strings.Join(parts, ", ")
}
