package results

import (
	"fmt"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
)

// A gate makes over a hundred comparisons, so it asks more of each than Differs
// does. Fewer than gateRuns on a side can hardly meet that.
const (
	gateChance = 0.01
	gateRuns   = 5
)

// gatedFigure is a figure of a benchmark that a baseline holds in place.
type gatedFigure struct {
	name    string
	is, was Estimate
	show    func(float64) string
	// floor keeps a figure of nearly nothing from tripping the gate.
	floor float64
	// counted marks a figure that is no measured time.
	counted, higherIsBetter bool
}

func gatedFigures(is, was *Bench) []gatedFigure {
	duration := func(ns float64) string { return words.Duration(time.Duration(ns)) }
	number := func(n float64) string { return fmt.Sprintf("%.1f", n) }
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	tail := was.EndToEnd.P99
	if is.Duration > was.Duration && tail.Median >= float64(was.Duration) {
		tail = Estimate{} // The baseline's runs were too short to measure it.
	}
	return []gatedFigure{
		{name: "sales per second", is: is.SalesPerSecond, was: was.SalesPerSecond, show: number, higherIsBetter: true},
		{name: "the end-to-end p50", is: is.EndToEnd.P50, was: was.EndToEnd.P50, show: duration},
		{name: "the end-to-end p99", is: is.EndToEnd.P99, was: tail, show: duration, floor: float64(time.Millisecond)},
		{name: "the longest stall", is: is.LongestStall, was: was.LongestStall, show: duration, floor: float64(10 * time.Millisecond)},
		{name: "round trips per sale", is: is.RoundTripsPerSale, was: was.RoundTripsPerSale, show: number, counted: true},
		{name: "the share turned away", is: is.TurnedAwayShare, was: was.TurnedAwayShare, show: percent, floor: 0.01, counted: true},
	}
}

// compareBenches fails a figure that is both worse beyond the tolerance and
// significantly so. With too few runs to tell, only counts are compared.
func (d *Demands) compareBenches(now, before *Cell) []Failure {
	if is, was := now.Bench.Delay, before.Bench.Delay; is != was {
		return []Failure{now.failure("the added delay has changed since the baseline, from %s to %s", words.Duration(was), words.Duration(is))}
	}
	var failures []Failure
	for _, f := range gatedFigures(now.Bench, before.Bench) {
		worse, better, verb := f.is.Median, f.was.Median, "rose"
		if f.higherIsBetter {
			worse, better, verb = better, worse, "fell"
		}
		runs, chance := min(len(f.is.Samples), len(f.was.Samples)), f.is.chance(f.was)
		if runs > 0 && d.exceeds(worse, better, f.floor) && (chance < gateChance || f.counted && runs < gateRuns) {
			failures = append(failures, now.failure("%s %s from %s to %s (p=%.3f)", f.name, verb, f.show(f.was.Median), f.show(f.is.Median), chance))
		}
	}
	return failures
}
