package results

import (
	"slices"

	"golang.org/x/perf/benchmath"
)

// MinRuns is the fewest runs that give a median a 95% interval.
const MinRuns = 6

// NewEstimate summarises one figure of each run, assuming nothing of how they are
// distributed. With fewer than MinRuns, the interval is their range.
func NewEstimate(samples []float64) Estimate {
	if len(samples) == 0 {
		return Estimate{}
	}
	e := Estimate{Samples: samples}
	summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds), 0.95)
	e.Median, e.Low, e.High = summary.Center, max(summary.Lo, slices.Min(samples)), min(summary.Hi, slices.Max(samples))
	return e
}

// chance is how often noise alone would set two estimates this far apart.
func (e Estimate) chance(other Estimate) float64 { return mannWhitney(e.Samples, other.Samples) }

// Differs reports a clear difference, by the Mann-Whitney U test at benchstat's threshold.
func (e Estimate) Differs(other Estimate) bool {
	return e.chance(other) < benchmath.DefaultThresholds.CompareAlpha
}
