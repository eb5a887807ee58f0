package results_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

var fourPlaces = cmpopts.EquateApprox(0, 1e-4)

func TestStockBrokenRateIsWilsons(t *testing.T) {
	// With none of n broken, the interval ends at z²/(n+z²). Half of 100 gives ½ ± z/(2√(100+z²)).
	for _, test := range []struct {
		broken, runs int
		want         results.Rate
	}{
		{0, 20, results.Rate{Share: 0, Low: 0, High: 0.1611}},
		{20, 20, results.Rate{Share: 1, Low: 0.8389, High: 1}},
		{50, 100, results.Rate{Share: 0.5, Low: 0.4038, High: 0.5962}},
		{0, 0, results.Rate{High: 1}},
	} {
		c := results.Cell{Runs: test.runs, Properties: results.Properties{checker.Stock: {BrokenRuns: test.broken}}}
		if diff := cmp.Diff(test.want, c.StockBrokenRate(), fourPlaces); diff != "" {
			t.Errorf("%d of %d (-want +got):\n%s", test.broken, test.runs, diff)
		}
	}
}

func TestTurnedAwayRateWidensWhenRunsDisagree(t *testing.T) {
	rate := func(turnedAway ...int64) results.Rate {
		var c results.Cell
		for seed, away := range turnedAway {
			c.Add(new(results.FromRun(checker.Report{Cost: checker.Cost{TurnedAway: away, Served: 100 - away}}, int64(seed))))
		}
		return c.TurnedAwayRate()
	}
	for name, test := range map[string]struct{ got, want results.Rate }{
		// The runs' standard deviation is 11.547, and Student's t for 3 degrees is 3.1824.
		"runs that differ": {rate(40, 60, 40, 60), results.Rate{Share: 0.5, Low: 0.3163, High: 0.6837}},
		// Wilson's interval for 200 of 400.
		"runs that agree": {rate(50, 50, 50, 50), results.Rate{Share: 0.5, Low: 0.4512, High: 0.5488}},
		"a single run":    {rate(50), results.Rate{Share: 0.5, Low: 0, High: 1}},
	} {
		if diff := cmp.Diff(test.want, test.got, fourPlaces); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAxesRise(t *testing.T) {
	var r results.Results
	for _, wait := range []string{"forever", "1m", "0", "500ms", "2 s"} {
		r.Cells = append(r.Cells, results.Cell{Params: []results.Param{{Field: "wait", Value: wait}}})
	}
	if diff := cmp.Diff([]results.Axis{{Field: "wait", Values: []string{"0", "500ms", "2 s", "1m", "forever"}}}, r.Axes()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
