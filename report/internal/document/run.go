package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) run(r *results.Results) {
	g := digest.NewGrid(r)
	d.Headline = g.Answer()
	d.Body = []Section{only(Terminal, say("%s", d.Evidence)), section("", Matrix{Grid: g})}
	if len(g.Strategies) == 1 || len(g.Situations) == 1 {
		d.Body = append(d.Body, only(Terminal, costs(r, g)))
	}
	d.Body = append(d.Body, only(Page, Charts{}))
	d.Summary = []Section{standings(r, g), only(Terminal, say("%s.", d.Headline)), example(r, g), troubles(r)}
}

// standings ranks the strategies from the one that failed least.
func standings(r *results.Results, g *digest.Grid) Section {
	records := g.Standings()
	shortfall := func(s digest.Standing) int {
		if s.Applied == 0 {
			return 2*len(g.Situations) + 1
		}
		return len(s.Lost) + len(s.Stuck) + len(s.Undecided)
	}
	slices.SortStableFunc(records, func(a, b digest.Standing) int { return cmp.Compare(shortfall(a), shortfall(b)) })
	rows := [][]string{{"strategy", "kept the stock in", "round trips per sale (" + digest.Name(g.Plain()) + ")", "longest stall", "turned away"}}
	for _, s := range records {
		kept := fmt.Sprintf("%d of %s", len(s.Kept), words.Count(s.Applied, "scenario"))
		if len(s.Stuck) > 0 {
			kept += fmt.Sprintf(", stuck in %d", len(s.Stuck))
		}
		rows = append(rows, []string{
			s.Strategy, kept, digest.Trips(g.At(s.Strategy, g.Plain())),
			ifBuyers(s.Cost.Requests(), words.Duration(s.Cost.LongestStall)), ifBuyers(s.Cost.Requests(), digest.Percent(s.Cost.TurnedAwayShare())),
		})
	}
	clock := ""
	if digest.Simulated(r) {
		clock = ", in simulated time"
	}
	return Section{Title: "Which strategies kept the stock, and at what cost", Only: Markdown | Page, Blocks: []Block{
		Standings{Table{rows, 1}, records},
		Legend{"A stall is a time in which buyers waited and none was served" + clock + ". Stalls and buyers turned away are over all the scenarios. " +
			"A scenario with nothing to strike in a strategy does not count for it."},
	}}
}

// ifBuyers puts a dash for a figure about buyers where there were none.
func ifBuyers(requests int64, figure string) string {
	if requests == 0 {
		return "-"
	}
	return figure
}

// costs has a row for each cell, of results with one strategy or one situation.
func costs(r *results.Results, g *digest.Grid) Table {
	name, heading := func(c *results.Cell) string { return c.Strategy }, "strategy"
	if len(g.Situations) > 1 {
		name, heading = (*results.Cell).Situation, "scenario"
	}
	rows := [][]string{{heading, "broken runs", "served", "turned away", "trips/sale", "longest stall", "longest wait"}}
	for _, c := range digest.Cells(r) {
		broken := "-"
		if property, worst := c.Worst(); worst.BrokenRuns > 0 {
			broken = fmt.Sprintf("%d of %d (%s)", worst.BrokenRuns, c.Runs, property)
		} else if worst.Decided() {
			broken = fmt.Sprintf("0 of %d", c.Runs-worst.UndecidedRuns)
		}
		rows = append(rows, []string{
			name(c), broken, words.Number(c.Served), words.Number(c.TurnedAway), digest.Trips(c),
			ifBuyers(c.Requests(), words.Duration(c.LongestStall)), ifBuyers(c.Requests(), words.Duration(c.LongestWait)),
		})
	}
	return Table{rows, 1}
}
