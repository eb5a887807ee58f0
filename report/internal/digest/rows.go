package digest

import (
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/internal/safecsv"
	"github.com/lockbench/lockbench/results"
)

// Cells lists the cells that have runs. Only a shard has others.
func Cells(r *results.Results) []*results.Cell {
	var cells []*results.Cell
	for i := range r.Cells {
		if r.Cells[i].Runs > 0 {
			cells = append(cells, &r.Cells[i])
		}
	}
	return cells
}

// record is a row whose fields carry their headings.
type record struct{ headings, fields []string }

func (r *record) text(heading, field string) {
	r.headings, r.fields = append(r.headings, heading), append(r.fields, field)
}

func (r *record) number(heading string, n float64) { r.text(heading, safecsv.Number(n)) }

// Rows is every figure of the cells as a table, under a row of headings.
func Rows(cells []*results.Cell) [][]string {
	var varied []string
	for _, c := range cells {
		for _, p := range c.Params {
			if !slices.Contains(varied, p.Field) {
				varied = append(varied, p.Field)
			}
		}
	}
	bench := slices.ContainsFunc(cells, func(c *results.Cell) bool { return c.Bench != nil })
	rows := [][]string{newRecord(&results.Cell{}, varied, bench).headings}
	for _, c := range cells {
		rows = append(rows, newRecord(c, varied, bench).fields)
	}
	return rows
}

func newRecord(c *results.Cell, varied []string, bench bool) *record {
	var r record
	r.text("strategy", c.Strategy)
	r.text("scenario", c.Scenario)
	for _, field := range varied {
		r.text("set_"+field, c.Param(field))
	}
	r.text("engine", c.Engine)
	r.text("simulated_time", strconv.FormatBool(c.Simulated))
	r.number("runs", float64(c.Runs))
	for _, property := range checker.Properties {
		p := c.Properties.Of(property)
		r.text(string(property), string(p.Verdict))
		r.number(string(property)+"_broken_runs", float64(p.BrokenRuns))
	}
	r.numberIf(Judged(c), "oversold_runs", float64(c.OversoldRuns))
	r.numberIf(Judged(c), "oversold", float64(c.Oversold))
	r.numberIf(Judged(c), "lost_updates", float64(c.LostUpdates))
	r.numberIf(Judged(c), "vanished", float64(c.Vanished))
	r.number("served", float64(c.Served))
	r.number("sales", float64(c.Sales))
	r.number("turned_away", float64(c.TurnedAway))
	r.number("expired_on_arrival", float64(c.ExpiredOnArrival))
	r.numberIf(HasTrips(c), "round_trips_per_sale", c.RoundTripsPerSale())
	r.number("longest_stall_s", c.LongestStall.Seconds())
	r.number("longest_wait_s", c.LongestWait.Seconds())
	r.rate(Judged(c), "stock_broken_share", c.StockBrokenRate())
	r.rate(Judged(c), "oversold_share", c.OversoldRate())
	r.rate(c.Requests() > 0, "turned_away_share", c.TurnedAwayRate())
	if bench {
		r.bench(c.Bench)
	}
	_, worst := c.Worst()
	r.text("replay", worst.Replay)
	// Older results did not count these, so a zero beside a wrong stock says nothing.
	r.numberIf(Kept(c) || c.SoldTwice > 0, "sold_twice", float64(c.SoldTwice))
	return &r
}

// numberIf leaves the field empty where the figure does not apply.
func (r *record) numberIf(applies bool, heading string, n float64) {
	if r.number(heading, n); !applies {
		r.fields[len(r.fields)-1] = ""
	}
}

func (r *record) rate(applies bool, heading string, rate results.Rate) {
	r.numberIf(applies, heading, rate.Share)
	r.numberIf(applies, heading+"_low", rate.Low)
	r.numberIf(applies, heading+"_high", rate.High)
}

func (r *record) bench(b *results.Bench) {
	if b == nil {
		b = &results.Bench{}
	}
	const perSecond = 1e9
	r.number("competing_workers", float64(b.Workers))
	r.estimate("sales_per_second", b.SalesPerSecond, 1)
	r.percentiles("acquire", &b.Acquire, perSecond)
	r.percentiles("end_to_end", &b.EndToEnd, perSecond)
	r.estimate("hand_off_s", b.HandOff, perSecond)
	r.estimate("fairness", b.Fairness, 1)
}

func (r *record) percentiles(heading string, p *results.Percentiles, unit float64) {
	r.estimate(heading+"_p50_s", p.P50, unit)
	r.estimate(heading+"_p99_s", p.P99, unit)
	r.estimate(heading+"_p99_9_s", p.P999, unit)
	r.estimate(heading+"_max_s", p.Max, unit)
}

func (r *record) estimate(heading string, e results.Estimate, unit float64) {
	r.rate(len(e.Samples) > 0, heading, results.Rate{Share: e.Median / unit, Low: e.Low / unit, High: e.High / unit})
}
