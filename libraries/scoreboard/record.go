package scoreboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

// record is what is kept of one part's results. Unlike them it is small, and holds no path.
type record struct {
	// Library is the name and version that the library gave.
	Library string           `json:"library"`
	Machine *results.Machine `json:"machine"`
	// Only the fields of the record's own part are set.
	Scenarios  []scenario `json:"scenarios,omitempty"`
	RoundTrips float64    `json:"round_trips_per_sale,omitempty"`
	Search     *search    `json:"search,omitempty"`
	Bench      []speed    `json:"bench,omitempty"`
}

type scenario struct {
	Name    string             `json:"name"`
	Verdict checker.Verdict    `json:"verdict"`
	Broken  []checker.Property `json:"broken,omitempty"`
}

type search struct {
	Verdict   checker.Verdict   `json:"verdict"`
	Runs      int               `json:"runs"`
	Coverage  *results.Coverage `json:"coverage,omitempty"`
	Dismissed int               `json:"dismissed,omitempty"`
	Finds     []find            `json:"finds,omitempty"`
	Stall     *stall            `json:"worst_stall,omitempty"`
}

type find struct {
	results.Counterexample
	Broken []checker.Property `json:"broken"`
}

type stall struct {
	Fault string        `json:"fault"`
	Story string        `json:"story"`
	Extra time.Duration `json:"extra_ns"`
	TTL   time.Duration `json:"ttl_ns"`
}

// speed is the median sales a second, beside those of the yardstick in the same benchmark.
type speed struct {
	Workers   int             `json:"workers"`
	Verdict   checker.Verdict `json:"verdict"`
	Sales     float64         `json:"sales_per_second"`
	Yardstick float64         `json:"token_lua_sales_per_second"`
}

// summarize keeps what the scoreboard shows of a strategy's results.
func summarize(name string, r *results.Results) record {
	kept := record{Machine: r.Machine}
	for _, s := range r.Strategies {
		if s.Name == name {
			kept.Library = strings.TrimSuffix(s.Summary, ", through --exec")
		}
	}
	for _, c := range r.Cells {
		switch {
		case c.Strategy != name:
		case c.Search != nil:
			kept.Search = summarizeSearch(&c)
		case c.Bench != nil:
			kept.Bench = append(kept.Bench, summarizeBench(&c, r))
		default:
			kept.Scenarios = append(kept.Scenarios, scenario{c.Scenario, c.Verdict(), c.With(checker.Broken)})
			if c.Scenario == "calm" && c.Sales > 0 {
				kept.RoundTrips = c.RoundTripsPerSale()
			}
		}
	}
	return kept
}

func summarizeSearch(c *results.Cell) *search {
	kept := &search{Verdict: c.Verdict(), Runs: c.Runs, Coverage: c.Search.Coverage, Dismissed: c.Search.Dismissed}
	for _, f := range c.Finds() {
		kept.Finds = append(kept.Finds, find{*f.Search.Found, f.With(checker.Broken)})
	}
	if len(c.Search.Stalls) > 0 {
		worst := slices.MaxFunc(c.Search.Stalls, func(a, b results.Stall) int { return cmp.Compare(a.Extra, b.Extra) })
		kept.Stall = &stall{worst.Fault, worst.Story, worst.Extra, worst.TTL}
	}
	return kept
}

func summarizeBench(c *results.Cell, r *results.Results) speed {
	kept := speed{Workers: c.Bench.Workers, Verdict: c.Verdict(), Sales: c.Bench.SalesPerSecond.Median}
	for _, other := range r.Cells {
		if other.Strategy == yardstick && other.Bench != nil && other.Bench.Workers == kept.Workers {
			kept.Yardstick = other.Bench.SalesPerSecond.Median
		}
	}
	return kept
}
