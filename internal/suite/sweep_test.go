package suite_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

func sweepOf(vary ...string) ([]suite.Variant, error) {
	var axes []results.Axis
	for _, text := range vary {
		axis, err := suite.ParseAxis(text)
		if err != nil {
			return nil, err
		}
		axes = append(axes, axis)
	}
	return suite.Sweep([]string{"crash"}, []workload.Setting{{Field: "stock", Value: "7"}}, axes)
}

func TestSweepMakesEveryCombination(t *testing.T) {
	variants, err := sweepOf("ttl=1s, 2s", "work=5ms,{median: 20ms, p99: 1s}")
	if err != nil {
		t.Fatal(err)
	}
	type point struct {
		TTL, P99 time.Duration
		Stock    workload.Count
	}
	var got []point
	for _, v := range variants {
		got = append(got, point{time.Duration(v.Scenario.TTL), time.Duration(v.Scenario.Work.P99), v.Scenario.Stock})
	}
	const s = time.Second
	if diff := cmp.Diff([]point{{s, 0, 7}, {s, s, 7}, {2 * s, 0, 7}, {2 * s, s, 7}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSweepNamesAMistake(t *testing.T) {
	for want, vary := range map[string][]string{
		"want FIELD=VALUE,VALUE":    {"ttl"},
		`did you mean "ttl"`:        {"tll=1s"},
		"unknown field to vary":     {"name=a,b"},
		"empty value":               {"ttl=1s,,2s"},
		"the value 1s twice":        {"ttl=1s,2s,1s"},
		"the limit is 32":           {"ttl=1s" + strings.Repeat(",2s", 32)},
		"5 has no unit":             {"ttl=1s,5"},
		"ttl is varied twice":       {"ttl=1s", "ttl=2s"},
		"cannot be both set and va": {"stock=1,2"},
	} {
		if _, err := sweepOf(vary...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v, want %q", vary, err, want)
		}
	}
}
