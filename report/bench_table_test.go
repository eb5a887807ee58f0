package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

func measuredResults() *results.Results {
	r := &results.Results{Command: "bench", Runs: 6, Machine: &results.Machine{Server: "redis 7\nBenchmarkForged 1 1 x"}}
	add := func(strategy string, verdict checker.Verdict, speeds ...float64) *results.Cell {
		c := results.FromRun(checker.Uniform(verdict, "the server is too old"), 1)
		c.Strategy, c.Scenario, c.Runs, c.Params = strategy, "bench", 6, []results.Param{{Field: "contention", Value: "12"}}
		if speeds != nil {
			c.Bench = &results.Bench{Workers: 12, SalesPerSecond: results.NewEstimate(speeds), HandOff: results.NewEstimate([]float64{2e6})}
		}
		r.Cells = append(r.Cells, c)
		return &r.Cells[len(r.Cells)-1]
	}
	add("my lock/2", checker.Held, 90, 95, 99, 101, 105, 110)
	add("close", checker.Held, 85, 92, 96, 98, 104, 111)
	add("none", checker.Broken, 290, 295, 299, 301, 305, 310).LostUpdates = 7
	add("native", checker.NotApplicable)
	return r
}

func TestBenchTableMarksOversellingAndUnclearDifferences(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, measuredResults()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`none +300 +OVERSOLD +290 to 310 +3.00x as fast.*\nmy lock/2 +100 +held .* no clear difference.*\nclose `,
		`sold up to 7 items more`, `Not measured: native under .*: the server is too old`, `my lock/2 sold 100 items a second`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestBenchstatReadsEveryRun(t *testing.T) {
	var out strings.Builder
	if err := Benchstat(&out, measuredResults()); err != nil {
		t.Fatal(err)
	}
	got := map[string][]float64{}
	for reader := benchfmt.NewReader(strings.NewReader(out.String()), "output"); reader.Scan(); {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			speed, _ := record.Value("sales/s")
			got[record.Name.String()] = append(got[record.Name.String()], speed)
		}
	}
	want := map[string][]float64{
		"Lock/strategy=my_lock_2/scenario=bench/contention=12/check=held": {90, 95, 99, 101, 105, 110},
		"Lock/strategy=close/scenario=bench/contention=12/check=held":     {85, 92, 96, 98, 104, 111},
		"Lock/strategy=none/scenario=bench/contention=12/check=OVERSOLD":  {290, 295, 299, 301, 305, 310},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
