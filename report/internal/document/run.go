package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) run(r *results.Results) {
	g := digest.NewGrid(r)
	d.Headline = g.Answer()
	d.Body = []Section{only(Terminal, say("%s", d.Evidence)), section("", Matrix{Grid: g}), only(Page, Charts{}), example(r, g)}
	ranked := standings(r, g)
	if len(g.Strategies) == 1 || len(g.Situations) == 1 {
		d.Body, ranked.Only = append(d.Body, only(Terminal, costs(r, g))), Markdown|Page
	}
	// The advice comes first where a reader starts at the top, and last in a terminal.
	advice := recommendation(r, g)
	d.Summary = []Section{advice.in(Markdown | Page), troubles(r), ranked, only(Terminal, say("%s.", d.Headline)), advice.in(Terminal)}
}

// recommendation is empty where there is nothing to choose between.
func recommendation(r *results.Results, g *digest.Grid) Section {
	if len(g.Strategies) < 2 || !digest.Whole(r) {
		return Section{}
	}
	var list List
	for _, choice := range g.Choices() {
		list = append(list, Item{Subject: choice.Condition, Text: choice.Advice})
	}
	if list == nil {
		return section("Recommendation", say("None: each strategy here is flawed on purpose, lacks a verdict or passed no scenario."))
	}
	return section("Recommendation", list, say("This rests on the %s that ran. Other faults may break more.", words.Count(len(g.Situations), "scenario")))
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
	slices.SortStableFunc(records, func(a, b digest.Standing) int {
		return cmp.Or(shortfall(a)-shortfall(b), min(1, len(a.Flaw))-min(1, len(b.Flaw)))
	})
	rows := [][]string{{"strategy", "passed", "trips/sale", "stall after a crash", "longest stall", "turned away"}}
	legend := Legend{
		"passed: scenarios in which the stock stayed right and sales went on, of those that applied",
		"trips/sale: round trips to Redis for each sale, under " + digest.Name(g.Plain()),
		"stall: a time in which buyers waited and none was served" + strings.Replace(digest.Clock(&r.Cells[0]), " ", ", ", 1),
		"turned away: buyers who got no answer",
	}
	crash := r.CrashScenario()
	for _, s := range records {
		name, longest := digest.Name(s.Strategy), ifBuyers(s.Cost.Requests(), words.Duration(s.Cost.LongestStall))
		if s.Flaw != "" {
			name += " (flawed)"
		}
		if len(s.Stuck) > 0 {
			longest = digest.Breach(checker.Progress)
		}
		rows = append(rows, []string{
			name, fmt.Sprintf("%d of %d", len(s.Passed), s.Applied), digest.Trips(g.At(s.Strategy, g.Plain())),
			digest.Stall(g.At(s.Strategy, crash)), longest, ifBuyers(s.Cost.Requests(), digest.Percent(s.Cost.TurnedAwayShare())),
		})
	}
	if crash == "" {
		rows = withoutColumn(rows, 3)
	}
	return section("What each strategy costs", Standings{Table{rows, 1}, records}, legend)
}

func withoutColumn(rows [][]string, column int) [][]string {
	for i := range rows {
		rows[i] = slices.Delete(rows[i], column, column+1)
	}
	return rows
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
