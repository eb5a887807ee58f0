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
	summary := benchmath.AssumeNothing.Summary(e.sample(), 0.95)
	e.Median, e.Low, e.High = summary.Center, max(summary.Lo, slices.Min(samples)), min(summary.Hi, slices.Max(samples))
	return e
}

func (e Estimate) sample() *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(e.Samples), &benchmath.DefaultThresholds)
}

// chance is the p-value of the Mann-Whitney U test: how often noise alone would
// set two estimates this far apart.
func (e Estimate) chance(other Estimate) float64 {
	return benchmath.AssumeNothing.Compare(e.sample(), other.sample()).P
}

// Differs reports a clear difference, by benchstat's test and threshold.
func (e Estimate) Differs(other Estimate) bool {
	return e.chance(other) < benchmath.DefaultThresholds.CompareAlpha
}
