package document

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) sweep(r *results.Results) {
	s := digest.NewSweep(r)
	// Many points have a story, and they differ little. The page has them.
	d.Headline, d.Timelines = s.Answer(), nil
	d.Body = []Section{only(Terminal, say("%s", d.Evidence)), only(Page, Charts{}, Matrix{s.Grid, true})}
	for _, scenario := range s.Scenarios {
		d.Body = append(d.Body, section("Under "+scenario, points(s, scenario)))
	}
	d.Body = append(d.Body, section("", Legend{"Shares are followed by their 95% confidence intervals."}, Legend(digest.Key())))
	var regions List
	for _, region := range s.Regions() {
		regions = append(regions, Item{Subject: region.Subject, Text: region.Finding + "."})
	}
	d.Summary = []Section{section("Where the safe region ends", regions, say("%s", s.Caveat())), example(r, s.Grid), troubles(r)}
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
	for i := range rows {
		rows[i] = slices.Delete(rows[i], 2, 3)
	}
	return Table{rows, 2}
}

func interval(r results.Rate) string {
	return fmt.Sprintf("%s (%.1f-%.1f)", digest.Percent(r.Share), 100*r.Low, 100*r.High)
}
