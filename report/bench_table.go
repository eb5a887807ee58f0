package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// bench prints the speeds and then the latencies at each level of contention.
func (t *text) bench(r *results.Results) {
	b := digest.NewBench(r)
	t.benchMethod(r, b)
	for _, level := range b.Levels {
		cells := slices.DeleteFunc(digest.Cells(r), func(c *results.Cell) bool { return c.Bench == nil || c.Situation() != level.Situation })
		slices.SortStableFunc(cells, func(x, y *results.Cell) int {
			return cmp.Compare(y.Bench.SalesPerSecond.Median, x.Bench.SalesPerSecond.Median)
		})
		t.blank()
		t.line("%s", levelHeading(r, level.Sample))
		t.blank()
		t.table(1, speedRows(cells))
		t.blank()
		t.table(1, latencyRows(cells))
	}
	if t.blank(); len(b.Levels) > 0 {
		t.line("fair: 1 when all workers sell alike    away: buyers turned away    trips: round trips for each sale")
		t.line("hand-off: from a release until a waiting worker has the lock    held: not broken in these runs")
		t.line("total: end to end    >: a buyer waited for longer than the run was measured; raise --duration")
		t.blank()
	}
	t.benchWarnings(r)
	t.paragraph("", b.Answer()+".")
	t.troubles(r)
}

func (t *text) benchMethod(r *results.Results, b *digest.Bench) {
	method := "Medians of " + words.Count(r.Runs, "run")
	if r.Interrupted {
		method = "Interrupted: medians of up to " + words.Count(r.Runs, "run")
	}
	if len(b.Levels) > 0 {
		first := b.Levels[0].Sample.Bench
		method += fmt.Sprintf(" of %s, each after %s of warm-up", words.Duration(first.Duration), words.Duration(first.Warmup))
	}
	if m := r.Machine; m != nil {
		method += fmt.Sprintf(", on %s (%s/%s, %s)", m.Server, m.OS, m.Arch, words.Count(m.Cores, "core"))
	}
	t.paragraph("", method)
}

func levelHeading(r *results.Results, c *results.Cell) string {
	heading := "With " + words.Count(c.Bench.Workers, "worker")
	if len(r.ScenarioNames()) > 1 {
		heading += " under " + c.Scenario
	}
	if c.Bench.Rate > 0 {
		heading += ", " + digest.Figure(c.Bench.Rate) + " arrivals a second"
	}
	if c.Bench.Delay > 0 {
		heading += ", " + words.Duration(c.Bench.Delay) + " added to each round trip"
	}
	return heading + ":"
}

// oversold counts lost updates too: each would be an item too many once the stock ran out.
func oversold(c *results.Cell) int64 { return max(c.Oversold, c.LostUpdates) }

func benchCheck(c *results.Cell) string {
	if oversold(c) > 0 {
		return "OVERSOLD"
	}
	return digest.Summary(c)
}

// show prints an estimate's median, or a dash where it does not apply.
func show(e results.Estimate, format func(float64) string) string {
	if len(e.Samples) == 0 {
		return "-"
	}
	return format(e.Median)
}

// speedRows takes cells from the fastest.
func speedRows(cells []*results.Cell) [][]string {
	rows := [][]string{{"strategy", "sales/s", "check", digest.Interval(cells[0].Runs), "against the next", "fair", "away", "trips"}}
	for i, c := range cells {
		speed, lead := c.Bench.SalesPerSecond, ""
		if i+1 < len(cells) {
			lead = leadOver(speed, cells[i+1].Bench.SalesPerSecond)
		}
		rows = append(rows, []string{
			c.Strategy, show(speed, digest.Figure), benchCheck(c), digest.Figure(speed.Low) + " to " + digest.Figure(speed.High), lead,
			show(c.Bench.Fairness, func(f float64) string { return fmt.Sprintf("%.2f", f) }),
			show(c.Bench.TurnedAwayShare, digest.Percent), show(c.Bench.RoundTripsPerSale, digest.Figure),
		})
	}
	return rows
}

func leadOver(speed, next results.Estimate) string {
	switch {
	case min(len(speed.Samples), len(next.Samples)) < 4: // No fewer can reach p < 0.05.
		return "too few runs to say"
	case !speed.Differs(next):
		return "no clear difference"
	case next.Median == 0:
		return "faster"
	}
	return fmt.Sprintf("%.2fx as fast", speed.Median/next.Median)
}

func latencyRows(cells []*results.Cell) [][]string {
	rows := [][]string{{"strategy", "acquire p50", "p99", "p99.9", "max", "total p50", "p99", "p99.9", "max", "hand-off"}}
	for _, c := range cells {
		row, a, e := []string{c.Strategy}, c.Bench.Acquire, c.Bench.EndToEnd
		for _, latency := range []results.Estimate{a.P50, a.P99, a.P999, a.Max, e.P50, e.P99, e.P999, e.Max, c.Bench.HandOff} {
			row = append(row, show(latency, func(ns float64) string { return digest.Latency(c.Bench, ns) }))
		}
		rows = append(rows, row)
	}
	return rows
}

// benchWarnings says, once for each strategy, why its speed does not count or is missing.
func (t *text) benchWarnings(r *results.Results) {
	warned := map[string]bool{}
	for _, c := range slices.Backward(digest.Cells(r)) {
		property, worst := c.Worst()
		switch {
		case warned[c.Strategy]:
			continue
		case oversold(c) > 0:
			t.paragraph("OVERSOLD: ", fmt.Sprintf("%s sold up to %s more in a run than it took from the stock, so its speed does not count.",
				c.Label(), words.Count(oversold(c), "item")))
		case worst.Verdict == checker.Broken:
			t.paragraph("BROKEN: ", fmt.Sprintf("%s broke %s %s.", c.Label(), property, digest.Grounds(c, property)))
		case c.Bench == nil && worst.Verdict == checker.NotApplicable:
			t.paragraph("Not measured: ", c.Strategy+": "+worst.Reason+".")
		default:
			continue
		}
		warned[c.Strategy] = true
	}
}
