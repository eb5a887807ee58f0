package digest

import (
	"fmt"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Finding is the one sentence, with no full stop, that a report opens with.
func Finding(r *results.Results) string {
	switch r.Command {
	case "sweep":
		return NewSweep(r).Answer()
	case "bench":
		return NewBench(r).Answer()
	case "check":
		if c := &r.Cells[0]; c.Verdict() == checker.Broken {
			return Name(c.Scenario) + " breaks " + words.List("and", c.With(checker.Broken)...)
		} else if c.Verdict() == checker.Held {
			return "Nothing is broken in " + Name(c.Scenario)
		}
		return "No verdict on " + Name(r.Cells[0].Scenario)
	case "search":
		return searchFinding(r)
	}
	return NewGrid(r).Answer()
}

func searchFinding(r *results.Results) string {
	var broken []string
	for _, c := range Cells(r) {
		if c.Verdict() == checker.Broken {
			broken = append(broken, c.Strategy)
		}
	}
	switch {
	case len(broken) > 0:
		return "The search broke " + Some(broken, "strategies")
	case r.Any(checker.Unknown):
		return "The search ended with no verdict"
	}
	return "The search found no way to break " + Some(r.StrategyNames(), "strategies")
}

// Demands names what a gate asked for.
func Demands(g *results.Gate) string {
	var asked []string
	if len(g.Required) > 0 {
		asked = append(asked, "the requirement of "+words.List("and", g.Required...))
	}
	if g.Compared {
		asked = append(asked, "the baseline")
	}
	return words.List("and", asked...)
}

// CostRows is a row of headings, and then each strategy's record and cost.
func (g *Grid) CostRows() [][]string {
	rows := [][]string{{"strategy", "kept the stock in", "round trips per sale (" + Name(g.Plain()) + ")", "longest stall", "turned away"}}
	for _, s := range g.Standings() {
		trips := "-"
		if c := g.At(s.Strategy, g.Plain()); c != nil && c.Sales > 0 && c.RoundTrips > 0 {
			trips = fmt.Sprintf("%.1f", c.RoundTripsPerSale())
		}
		kept := fmt.Sprintf("%d of %s", len(s.Kept), words.Count(len(s.Kept)+len(s.Lost), "scenario"))
		rows = append(rows, []string{s.Strategy, kept, trips, words.Duration(s.Cost.LongestStall), Percent(s.Cost.TurnedAwayShare())})
	}
	return rows
}
