package results

import (
	"strings"
	"testing"
	"time"
)

func TestEstimateIsAMedianWithAnInterval(t *testing.T) {
	// Of ten samples, the second and the ninth enclose the median 97.9% of the time.
	e := NewEstimate([]float64{100, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	if e.Median != 5.5 || e.Low != 2 || e.High != 9 || e.Samples[0] != 100 {
		t.Errorf("got %+v", e)
	}
	if few := NewEstimate([]float64{3, 1, 2}); few.Low != 1 || few.High != 3 || few.Differs(NewEstimate([]float64{70, 80, 90})) {
		t.Errorf("three samples gave %+v, or a clear difference", few)
	}
}

func TestABenchBaselineNeedsASignificantAndLargeChange(t *testing.T) {
	steady := []float64{100, 101, 102, 103, 104, 105}
	scaled := func(by float64) (samples []float64) {
		for _, s := range steady {
			samples = append(samples, s*by)
		}
		return samples
	}
	speed := func(samples ...float64) Bench { return Bench{SalesPerSecond: NewEstimate(samples)} }
	p50 := func(samples ...float64) Bench { return Bench{EndToEnd: Percentiles{P50: NewEstimate(samples)}} }
	trips := func(samples ...float64) Bench { return Bench{RoundTripsPerSale: NewEstimate(samples)} }
	p99 := func(measured time.Duration, samples ...float64) Bench {
		return Bench{Duration: measured, EndToEnd: Percentiles{P99: NewEstimate(samples)}}
	}
	for name, c := range map[string]struct {
		was, is Bench
		want    string
	}{
		"slower":              {speed(steady...), speed(scaled(0.5)...), "sales per second fell"},
		"faster":              {speed(steady...), speed(scaled(2)...), ""},
		"within tolerance":    {speed(steady...), speed(scaled(0.9)...), ""},
		"noisy":               {speed(steady...), speed(40, 45, 50, 55, 110, 120), ""},
		"later":               {p50(steady...), p50(scaled(2)...), "p50 rose"},
		"a time, in few runs": {p50(1, 2), p50(10, 20), ""},
		"trips, in few runs":  {trips(4), trips(8), "round trips per sale rose"},
		"a longer tail":       {p99(time.Second, scaled(1e6)...), p99(2*time.Second, scaled(3e6)...), "p99 rose"},
		"a tail that was cut": {p99(100*time.Millisecond, scaled(1e6)...), p99(time.Second, scaled(3e6)...), ""},
		"another delay":       {Bench{}, Bench{Delay: time.Millisecond}, "added delay has changed"},
	} {
		demands := Demands{Baseline: &Results{Cells: []Cell{{Bench: &c.was}}}, Tolerance: DefaultTolerance}
		var got string
		for _, failure := range demands.Judge(&Results{Cells: []Cell{{Bench: &c.is}}}).Failures {
			got += failure.Problem
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
