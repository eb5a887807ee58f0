package digest

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

const oversold = "oversold"

// breaches says what it is for a property to break: in a cell, in a legend, and after a strategy's name.
var breaches = map[checker.Property]struct{ phrase, meaning, verb string }{
	checker.Exclusion: {"two inside", "two workers held the lock at once", "let two workers inside"},
	checker.Lease:     {"lock lost", "a holder lost the lock before its time was up", "lost a lock early"},
	checker.Stock:     {"stock wrong", "the stock does not match the sales", "got the stock wrong"},
	checker.Progress:  {"stuck", "sales stopped, and did not start again in time", "got stuck"},
	checker.Handoff:   {"kept waiting", "a buyer waited long for a lock that was free", "kept a buyer waiting for a free lock"},
}

// Breach says in a few words what it is for a property to break.
func Breach(property checker.Property) string { return breaches[property].phrase }

// Phrase says what happened in a cell: "held", "oversold" or "stuck". Of several
// things that broke, it names the one that matters most to a shop.
func Phrase(c *results.Cell) string {
	switch property, worst := c.Worst(); {
	case worst.Verdict != checker.Broken:
		return string(worst.Verdict)
	case property == checker.Stock && max(c.SoldTwice, c.Oversold, c.LostUpdates) > 0:
		return oversold
	default:
		return Breach(property)
	}
}

// Amount says how far a cell oversold in its worst run: "3 sold twice". It is "" if it did not.
func Amount(c *results.Cell) string {
	switch {
	case !Wrong(c):
	case c.SoldTwice > 0:
		return words.Number(c.SoldTwice) + " sold twice"
	case c.Oversold > 0:
		return words.Number(c.Oversold) + " too many"
	}
	return ""
}

// Summary is a cell, which may be nil, in one short line: "held", or "oversold (3)".
func Summary(c *results.Cell) string {
	switch {
	case c == nil || c.Runs == 0:
		return "-"
	case Amount(c) == "":
		return Phrase(c)
	case c.SoldTwice > 0:
		return oversold + " (" + words.Number(c.SoldTwice) + ")"
	}
	return oversold + " by " + words.Number(c.Oversold)
}

// TellsOfBreach reports whether a text is the Summary of a broken cell.
func TellsOfBreach(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.EqualFold(first, oversold) || slices.ContainsFunc(checker.Properties, func(p checker.Property) bool { return text == Breach(p) })
}

// BreachKey explains each Summary that a broken cell has, from the worst.
func (g *Grid) BreachKey() []string {
	var key []string
	add := func(entry string, shown func(*results.Cell) bool) {
		if g.any(shown) {
			key = append(key, entry)
		}
	}
	add("oversold (N): N sales were of an item already sold, in the worst run", func(c *results.Cell) bool { return Wrong(c) && c.SoldTwice > 0 })
	add("oversold by N: N more sales than items, in the worst run", func(c *results.Cell) bool { return Amount(c) != "" && c.SoldTwice == 0 })
	add("oversold: a sale took nothing from the stock", func(c *results.Cell) bool { return Summary(c) == oversold })
	for _, property := range checker.ByImportance {
		add(Breach(property)+": "+breaches[property].meaning, func(c *results.Cell) bool { return Phrase(c) == Breach(property) })
	}
	return key
}

// Key explains each Summary that a cell has.
func (g *Grid) Key() []string {
	var key []string
	for _, verdict := range []checker.Verdict{checker.Held, checker.Unknown, checker.NotApplicable} {
		for _, c := range g.cells {
			if c.Verdict() == verdict {
				key = append(key, string(verdict)+": "+OutcomeOf(c).Meaning())
				break
			}
		}
	}
	return append(key, g.BreachKey()...)
}

func (g *Grid) any(test func(*results.Cell) bool) bool {
	for _, c := range g.cells {
		if test(c) {
			return true
		}
	}
	return false
}
