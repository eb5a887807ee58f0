package bench

import (
	"math"
	"slices"
	"time"

	"github.com/lockbench/lockbench/results"
)

// sample is the figures of one run. One that does not apply is NaN.
type sample struct {
	salesPerSecond, handOff, fairness, turnedAway, tripsPerSale float64
	acquire, endToEnd                                           percentiles
	longestStall                                                time.Duration
	// cutShort is the waiting requests that the end of the run cancelled.
	cutShort int64
	notes    []string
}

// percentiles is p50, p99, p99.9 and the maximum, in nanoseconds.
type percentiles [4]float64

// percentilesOf goes by nearest rank, so each is a latency that occurred.
func percentilesOf(latencies []time.Duration) (p percentiles) {
	slices.Sort(latencies)
	for i, perMille := range [...]int{500, 990, 999, 1000} {
		if p[i] = math.NaN(); len(latencies) > 0 {
			p[i] = float64(latencies[(len(latencies)*perMille-1)/1000])
		}
	}
	return p
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return a / b
}

func (m *meter) sample() sample {
	sales, squares := float64(m.sales), 0.0
	for _, b := range m.workers {
		squares += float64(b.sales) * float64(b.sales)
	}
	return sample{
		salesPerSecond: ratio(sales, (m.to - m.from).Seconds()),
		acquire:        percentilesOf(m.acquire),
		endToEnd:       percentilesOf(m.endToEnd),
		handOff:        percentilesOf(m.handOff)[0],
		fairness:       ratio(sales*sales, float64(m.load.workers)*squares),
		turnedAway:     ratio(float64(m.turnedAway), float64(m.answers)),
		tripsPerSale:   ratio(float64(m.trips), sales),
	}
}

func summarise(samples []sample) *results.Bench {
	estimate := func(figure func(*sample) float64) results.Estimate {
		var values []float64
		for i := range samples {
			if value := figure(&samples[i]); !math.IsNaN(value) {
				values = append(values, value)
			}
		}
		return results.NewEstimate(values)
	}
	latencies := func(of func(*sample) percentiles) results.Percentiles {
		at := func(i int) results.Estimate { return estimate(func(s *sample) float64 { return of(s)[i] }) }
		return results.Percentiles{P50: at(0), P99: at(1), P999: at(2), Max: at(3)}
	}
	return &results.Bench{
		SalesPerSecond:    estimate(func(s *sample) float64 { return s.salesPerSecond }),
		Acquire:           latencies(func(s *sample) percentiles { return s.acquire }),
		EndToEnd:          latencies(func(s *sample) percentiles { return s.endToEnd }),
		HandOff:           estimate(func(s *sample) float64 { return s.handOff }),
		Fairness:          estimate(func(s *sample) float64 { return s.fairness }),
		TurnedAwayShare:   estimate(func(s *sample) float64 { return s.turnedAway }),
		RoundTripsPerSale: estimate(func(s *sample) float64 { return s.tripsPerSale }),
		LongestStall:      estimate(func(s *sample) float64 { return float64(s.longestStall) }),
	}
}
