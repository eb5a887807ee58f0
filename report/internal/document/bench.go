package document

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// bench gives the speeds and then the latencies at each level of contention.
func (d *Document) bench(r *results.Results) {
	b := digest.NewBench(r)
	d.Headline, d.Evidence = b.Answer(), benchMethod(r, b)
	d.Body = []Section{only(Terminal, say("%s", d.Evidence)), only(Page, Charts{}, Matrix{Grid: b.Grid})}
	for _, level := range b.Levels {
		cells := b.Fastest(level)
		d.Body = append(d.Body, section(levelHeading(b, level.Sample), Table{speedRows(b, cells), 1}, Table{latencyRows(cells), 1}))
	}
	if len(b.Levels) > 0 {
		d.Body = append(d.Body, section("", Legend{
			"fair: 1 when all workers sell alike", "away: buyers turned away", "trips: round trips for each sale",
			"hand-off: from a release until a waiting worker has the lock", "held: not broken in these runs",
			"total: end to end", ">: a buyer waited for longer than the run was measured; raise --duration",
		}))
	}
	d.Summary = []Section{benchWarnings(r, b), only(Terminal, say("%s.", d.Headline)), troubles(r)}
}

func benchMethod(r *results.Results, b *digest.Bench) string {
	method := "Medians of " + digest.RunsInEach(r)
	var lengths []time.Duration
	for _, c := range r.Cells {
		if c.Bench != nil {
			lengths = append(lengths, c.Bench.Duration)
		}
	}
	if len(lengths) > 0 {
		ends := slices.Compact([]string{words.Duration(slices.Min(lengths)), words.Duration(slices.Max(lengths))})
		method += fmt.Sprintf(" of %s, each after %s of warm-up", strings.Join(ends, " to "), words.Duration(b.Levels[0].Sample.Bench.Warmup))
	}
	if m := r.Machine; m != nil {
		method += fmt.Sprintf(", on %s (%s/%s, %s)", m.Server, m.OS, m.Arch, words.Count(m.Cores, "core"))
	}
	return method
}

func levelHeading(b *digest.Bench, c *results.Cell) string {
	heading := "With " + b.Load(c)
	if c.Bench.Rate > 0 {
		heading += ", " + digest.Figure(c.Bench.Rate) + " arrivals a second"
	}
	if c.Bench.Delay > 0 {
		heading += ", " + words.Duration(c.Bench.Delay) + " added to each round trip"
	}
	return heading
}

func benchCheck(b *digest.Bench, c *results.Cell) string {
	if digest.Oversold(c) > 0 {
		return "OVERSOLD"
	}
	if b.Flaws[c.Strategy] != "" && c.Verdict() == checker.Held {
		return digest.Flawed
	}
	return digest.Phrase(c)
}

// show prints an estimate's median, or a dash where it does not apply.
func show(e results.Estimate, format func(float64) string) string {
	if len(e.Samples) == 0 {
		return "-"
	}
	return format(e.Median)
}

// speedRows takes cells from the fastest.
func speedRows(b *digest.Bench, cells []*results.Cell) [][]string {
	rows := [][]string{{"strategy", "sales/s", "check", digest.Interval(cells), "against the next", "fair", "away", "trips"}}
	for i, c := range cells {
		speed, lead := c.Bench.SalesPerSecond, ""
		if i+1 < len(cells) {
			lead = leadOver(speed, cells[i+1].Bench.SalesPerSecond)
		}
		rows = append(rows, []string{
			c.Strategy, show(speed, digest.Figure), benchCheck(b, c), digest.Figure(speed.Low) + " to " + digest.Figure(speed.High), lead,
			show(c.Bench.Fairness, func(f float64) string { return fmt.Sprintf("%.2f", f) }),
			show(c.Bench.TurnedAwayShare, digest.Percent), show(c.Bench.RoundTripsPerSale, digest.Figure),
		})
	}
	return rows
}

func leadOver(speed, next results.Estimate) string {
	switch differs := speed.Differs(next); {
	case !differs && min(len(speed.Samples), len(next.Samples)) < 4: // Three against three cannot reach p < 0.05.
		return "too few runs to say"
	case !differs:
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
func benchWarnings(r *results.Results, b *digest.Bench) (s Section) {
	warnings := map[string]Paragraph{}
	for _, c := range digest.Cells(r) {
		switch _, worst := c.Worst(); {
		case digest.Oversold(c) > 0:
			warnings[c.Strategy] = Paragraph{"OVERSOLD", fmt.Sprintf("%s sold up to %s more in a run than it took from the stock, so its speed does not count.",
				c.Label(), words.Count(digest.Oversold(c), "item"))}
		case worst.Verdict == checker.Broken && warnings[c.Strategy].Label != "OVERSOLD":
			warnings[c.Strategy] = Paragraph{"BROKEN", digest.Violation(c) + "."}
		case warnings[c.Strategy].Label != "":
		case c.Bench == nil && worst.Verdict == checker.NotApplicable:
			warnings[c.Strategy] = Paragraph{"Not measured", c.Label() + ": " + worst.Reason + "."}
		case b.Flaws[c.Strategy] != "":
			warnings[c.Strategy] = Paragraph{"Flawed", c.Strategy + " is not for production, whatever its speed: " + b.Flaws[c.Strategy] + "."}
		}
	}
	for _, strategy := range b.Strategies {
		if warning, ok := warnings[strategy]; ok {
			s.Blocks = append(s.Blocks, warning)
		}
	}
	return s
}
