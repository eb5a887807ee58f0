package document

import (
	"cmp"
	"fmt"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) sweep(r *results.Results) {
	s := digest.NewSweep(r)
	// Many points have a story, and they differ little. The page has them.
	d.Headline, d.Timelines = s.Answer(), nil
	d.Body = []Section{only(Terminal, say("%s", d.Evidence)), only(Page, Charts{}, Matrix{s.Grid, true})}
	scenarios := s.Scenarios
	if s.Y.Field != "" && s.AdvisesOnTTL() {
		scenarios = s.Telling() // A grid's crashes would repeat each TTL's price in many rows.
	}
	for _, scenario := range scenarios {
		d.Body = append(d.Body, section("Under "+scenario, points(s, scenario)))
	}
	d.Body = append(d.Body, section("", Legend{"Shares are followed by their 95% confidence intervals."}, Legend(s.Key())), example(r, s.Grid))
	var regions List
	for _, region := range s.Regions() {
		regions = append(regions, Item{Subject: region.Subject, Text: region.Finding + "."})
	}
	advice := ttlAdvice(r, s)
	d.Summary = []Section{
		advice.in(Markdown | Page), section("Where the stock stayed right", regions, say("%s", s.Caveat())), troubles(r), advice.in(Terminal),
	}
}

// ttlAdvice recommends a TTL for each strategy, with its price.
func ttlAdvice(r *results.Results, s *digest.Sweep) Section {
	if !s.AdvisesOnTTL() {
		if s.X.Field != "ttl" && s.Y.Field != "ttl" || !digest.Whole(r) {
			return Section{}
		}
		return section("", say("No TTL is recommended: that takes the scenarios %s and crash, which a sweep of the TTL runs by default.", results.WorstPause))
	}
	rows := [][]string{{"strategy", s.Y.Field, "TTL", "stall after a crash", "remark"}}
	for _, strategy := range s.Strategies {
		for _, y := range s.Y.Values {
			a := s.Advise(strategy, y)
			rows = append(rows, []string{strategy, y, cmp.Or(a.TTL, "none"), cmp.Or(a.Stall, "-"), a.Remark})
		}
	}
	table := Table{rows, 2}
	if s.Y.Field == "" {
		table = Table{withoutColumn(rows, 1), 1}
	}
	hold := r.HoldIn(&results.Cell{Scenario: results.WorstPause})
	work, pause := "work of "+digest.Seconds(hold.Work), "a pause of "+digest.Seconds(hold.Pause)
	flags := "--set work=3s --set pause=8s"
	switch s.Y.Field {
	case "work":
		work, flags = "each length of work", "--set pause=8s"
	case "pause":
		pause, flags = "each pause", "--set work=3s"
	}
	return section("Recommendation",
		say("This is the shortest TTL tried that is safe for %s and %s, wherever in the work the pause comes. Give your own times, as in %s.", work, pause, flags),
		table, Legend{"The rule: a fixed lease must outlast the work and the pause together, a renewed one must outlast one and a half pauses, " +
			"and a fenced one only the work."})
}

// points has a row for each cell of a scenario.
func points(s *digest.Sweep, scenario string) Table {
	rows := [][]string{{"strategy", s.X.Field, s.Y.Field, "verdict", "runs with stock wrong", "buyers turned away", "longest stall"}}
	for _, strategy := range s.Strategies {
		for _, y := range s.Y.Values {
			for i, c := range s.Line(strategy, scenario, y) {
				if c == nil {
					continue
				}
				wrong := "-"
				if digest.Judged(c) {
					wrong = interval(c.StockBrokenRate())
				}
				rows = append(rows, []string{
					strategy, s.X.Values[i], y, digest.Summary(c), wrong,
					ifBuyers(c.Requests(), interval(c.TurnedAwayRate())), ifBuyers(c.Requests(), words.Duration(c.LongestStall)),
				})
			}
		}
	}
	if s.Y.Field != "" {
		return Table{rows, 3}
	}
	return Table{withoutColumn(rows, 2), 2}
}

func interval(r results.Rate) string {
	return fmt.Sprintf("%s (%.1f-%.1f)", digest.Percent(r.Share), 100*r.Low, 100*r.High)
}
