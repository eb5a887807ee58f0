package results

import "time"

// Bench is what a benchmark measured of one strategy at one level of contention.
type Bench struct {
	// Workers is the number that compete, on all servers together.
	Workers int `json:"workers"`
	// Rate is the fixed arrivals per second, or zero if each worker went flat out.
	Rate float64 `json:"rate,omitempty"`
	// Delay is what was added to each round trip.
	Delay time.Duration `json:"delay_ns,omitempty"`
	// Each run went on for Warmup, and was then measured for Duration.
	Warmup   time.Duration `json:"warmup_ns,omitempty"`
	Duration time.Duration `json:"duration_ns,omitempty"`

	SalesPerSecond Estimate    `json:"sales_per_second"`
	Acquire        Percentiles `json:"acquire_ns"`
	// EndToEnd is timed from a request's scheduled start when there is a Rate.
	EndToEnd Percentiles `json:"end_to_end_ns"`
	// HandOff is the time from a release to the next acquire by a worker that was waiting.
	HandOff Estimate `json:"hand_off_ns"`
	// Fairness is Jain's index of the workers' sales: 1 is even, and 1/Workers is one taking all.
	Fairness          Estimate `json:"fairness"`
	TurnedAwayShare   Estimate `json:"turned_away_share"`
	RoundTripsPerSale Estimate `json:"round_trips_per_sale"`
	// LongestStall is that of the whole run, warm-up included.
	LongestStall Estimate `json:"longest_stall_ns"`
}

// Percentiles describes a distribution of latencies, in nanoseconds.
type Percentiles struct {
	P50  Estimate `json:"p50"`
	P99  Estimate `json:"p99"`
	P999 Estimate `json:"p99_9"`
	Max  Estimate `json:"max"`
}

// Estimate is the median of a figure over the repeats, with its 95% interval.
// It has no samples where the figure does not apply.
type Estimate struct {
	Median  float64   `json:"median"`
	Low     float64   `json:"low"`
	High    float64   `json:"high"`
	Samples []float64 `json:"samples,omitempty"`
}
