package digest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Bench is the cells of a benchmark that have measurements.
type Bench struct {
	*Grid
	// Levels are the situations that were measured, from the least contended.
	Levels []Level
	// Wrong marks the strategies that broke the stock at any level.
	Wrong map[string]bool
}

// Level is one situation of a benchmark.
type Level struct {
	Situation string
	// Sample is any of its cells.
	Sample *results.Cell
}

// NewBench arranges the cells of a benchmark.
func NewBench(r *results.Results) *Bench {
	b := &Bench{Grid: NewGrid(r), Wrong: map[string]bool{}}
	seen := map[string]bool{}
	for _, c := range Cells(r) {
		b.Wrong[c.Strategy] = b.Wrong[c.Strategy] || c.Properties.Of(checker.Stock).Verdict == checker.Broken
		if c.Bench != nil && !seen[c.Situation()] {
			seen[c.Situation()], b.Levels = true, append(b.Levels, Level{c.Situation(), c})
		}
	}
	slices.SortStableFunc(b.Levels, func(x, y Level) int { return cmp.Compare(x.Sample.Bench.Workers, y.Sample.Bench.Workers) })
	return b
}

// Busiest returns the cells of the most contended level, from the fastest.
func (b *Bench) Busiest() []*results.Cell {
	if len(b.Levels) == 0 {
		return nil
	}
	var cells []*results.Cell
	for _, strategy := range b.Strategies {
		if c := b.At(strategy, b.Levels[len(b.Levels)-1].Situation); c != nil && c.Bench != nil {
			cells = append(cells, c)
		}
	}
	slices.SortStableFunc(cells, func(x, y *results.Cell) int {
		return cmp.Compare(y.Bench.SalesPerSecond.Median, x.Bench.SalesPerSecond.Median)
	})
	return cells
}

// Right reports whether a cell's strategy is known to have kept the stock.
func (b *Bench) Right(c *results.Cell) bool {
	return !b.Wrong[c.Strategy] && c.Properties.Of(checker.Stock).Verdict == checker.Held
}

// Answer names the fastest of the strategies that kept the stock.
func (b *Bench) Answer() string {
	cells := slices.DeleteFunc(b.Busiest(), func(c *results.Cell) bool { return !b.Right(c) })
	if len(cells) == 0 {
		return "No strategy is known to have kept the stock right in this benchmark"
	}
	best := cells[0].Bench
	answer := fmt.Sprintf("With %s, %s sold %s items a second and kept the stock right",
		words.Count(best.Workers, "worker"), Name(cells[0].Strategy), Figure(best.SalesPerSecond.Median))
	if len(cells) > 1 {
		last := cells[len(cells)-1]
		answer += fmt.Sprintf("; %s sold %s", Name(last.Strategy), Figure(last.Bench.SalesPerSecond.Median))
	}
	return answer
}

// Outlasts reports whether a latency is as long as the run was measured for. Such a
// buyer may still have been waiting at the end, so the figure is only a lower bound.
func Outlasts(b *results.Bench, nanoseconds float64) bool {
	return b.Duration > 0 && nanoseconds >= float64(b.Duration)
}

// Latency writes one of a benchmark's latencies: "2.6 ms", or ">250 ms".
func Latency(b *results.Bench, nanoseconds float64) string {
	if Outlasts(b, nanoseconds) {
		return ">" + words.Duration(b.Duration)
	}
	return words.Duration(time.Duration(nanoseconds))
}

// Interval names what lies between the ends of an estimate from so many runs.
func Interval(runs int) string {
	if runs < results.MinRuns {
		return "range"
	}
	return "95% interval"
}

// BenchRows is a row of headings, and then each cell's main figures.
func BenchRows(r *results.Results) [][]string {
	rows := [][]string{{"strategy", "scenario", "verdict", "sales/s", Interval(r.Runs), "p50", "p99", "p99.9", "fairness", "trips/sale"}}
	for _, c := range Cells(r) {
		row := []string{c.Strategy, c.Situation(), Summary(c)}
		if b := c.Bench; b != nil {
			row = append(row, Figure(b.SalesPerSecond.Median), Figure(b.SalesPerSecond.Low)+" to "+Figure(b.SalesPerSecond.High),
				Latency(b, b.EndToEnd.P50.Median), Latency(b, b.EndToEnd.P99.Median), Latency(b, b.EndToEnd.P999.Median),
				median(b.Fairness), median(b.RoundTripsPerSale))
		}
		rows = append(rows, append(row, make([]string, len(rows[0])-len(row))...))
	}
	return rows
}

// median is a dash where a figure does not apply.
func median(e results.Estimate) string {
	if len(e.Samples) == 0 {
		return "-"
	}
	return Figure(e.Median)
}
