package digest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Bench is the cells of a benchmark that have measurements.
type Bench struct {
	*Grid
	// Levels are the situations that were measured, from the least contended.
	Levels []Level

	scenarios int
}

// Level is one situation of a benchmark.
type Level struct {
	Situation string
	// Sample is any of its cells.
	Sample *results.Cell
}

// NewBench arranges the cells of a benchmark.
func NewBench(r *results.Results) *Bench {
	b := &Bench{Grid: NewGrid(r), scenarios: len(r.ScenarioNames())}
	seen := map[string]bool{}
	for _, c := range Cells(r) {
		b.Wrong[c.Strategy] = b.Wrong[c.Strategy] || Wrong(c)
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
	return b.Fastest(b.Levels[len(b.Levels)-1])
}

// Fastest returns the cells that were measured at a level, from the fastest.
func (b *Bench) Fastest(level Level) []*results.Cell {
	var cells []*results.Cell
	for _, strategy := range b.Strategies {
		if c := b.At(strategy, level.Situation); c != nil && c.Bench != nil {
			cells = append(cells, c)
		}
	}
	slices.SortStableFunc(cells, func(x, y *results.Cell) int {
		return cmp.Compare(y.Bench.SalesPerSecond.Median, x.Bench.SalesPerSecond.Median)
	})
	return cells
}

// Load says what a cell was measured with: "48 workers", and its scenario if there are several.
func (b *Bench) Load(c *results.Cell) string {
	if b.scenarios > 1 {
		return words.Count(c.Bench.Workers, "worker") + " under " + Name(c.Scenario)
	}
	return words.Count(c.Bench.Workers, "worker")
}

// Answer names the fastest and the slowest of the strategies that have no Warning.
func (b *Bench) Answer() string {
	cells := b.Contenders(b.Busiest())
	if len(cells) == 0 {
		return "No strategy was measured"
	}
	speed := func(c *results.Cell) string { return Figure(c.Bench.SalesPerSecond.Median) }
	best, last := cells[0], cells[len(cells)-1]
	if b.Warning(best) != "" {
		return fmt.Sprintf("No strategy here is known to be sound: with %s, %s sold %s items a second", b.Load(best), b.Named(best), speed(best))
	}
	answer := fmt.Sprintf("With %s, %s sold %s items a second and kept the stock right", b.Load(best), Name(best.Strategy), speed(best))
	if last != best {
		answer += fmt.Sprintf("; %s sold %s", Name(last.Strategy), speed(last))
	}
	return answer
}

// Oversold counts lost updates too: each would be an item too many once the stock ran out.
func Oversold(c *results.Cell) int64 { return max(c.Oversold, c.LostUpdates) }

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

// Interval names what lies between the ends of the estimates of some measured cells.
func Interval(cells []*results.Cell) string {
	few := slices.DeleteFunc(slices.Clone(cells), func(c *results.Cell) bool { return len(c.Bench.SalesPerSecond.Samples) >= results.MinRuns })
	switch len(few) {
	case 0:
		return "95% interval"
	case len(cells):
		return "range"
	}
	return "interval or range"
}
