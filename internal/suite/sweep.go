package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// MaxValues is the most values that a sweep gives one field.
const MaxValues = 32

// ParseAxis reads "field=a,b,c". A comma inside brackets belongs to its value,
// as in work={median: 20ms, p99: 1s}.
func ParseAxis(text string) (results.Axis, error) {
	setting, err := workload.ParseSetting(text)
	if err != nil {
		return results.Axis{}, fmt.Errorf("want FIELD=VALUE,VALUE, such as ttl=1s,5s,10s, not %q", text)
	}
	fields := slices.DeleteFunc(workload.Fields(), func(f string) bool { return f == "version" || f == "name" || f == "summary" })
	axis := results.Axis{Field: setting.Field, Values: splitValues(setting.Value)}
	switch {
	case !slices.Contains(fields, axis.Field):
		return axis, words.Unknown("field to vary", axis.Field, fields)
	case slices.Contains(axis.Values, ""):
		return axis, fmt.Errorf("%s has an empty value: write them as in ttl=1s,5s,10s", axis.Field)
	case len(axis.Values) > MaxValues:
		return axis, fmt.Errorf("%s has %d values, and the limit is %d", axis.Field, len(axis.Values), MaxValues)
	}
	for i, value := range axis.Values {
		if slices.Contains(axis.Values[:i], value) {
			return axis, fmt.Errorf("%s has the value %s twice", axis.Field, value)
		}
	}
	return axis, nil
}

func splitValues(list string) []string {
	var values []string
	depth, start := 0, 0
	for i, r := range list {
		switch {
		case r == '{' || r == '[':
			depth++
		case r == '}' || r == ']':
			depth--
		case r == ',' && depth == 0:
			values, start = append(values, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(values, strings.TrimSpace(list[start:]))
}

// Sweep returns each source at every combination of the axes' values. settings
// apply to all of them. A source may also be results.WorstPause.
func Sweep(sources []string, settings []workload.Setting, axes []results.Axis) ([]Variant, error) {
	points := [][]results.Param{nil}
	for i, axis := range axes {
		if slices.ContainsFunc(axes[:i], func(a results.Axis) bool { return a.Field == axis.Field }) {
			return nil, fmt.Errorf("%s is varied twice: give all its values together, separated by commas", axis.Field)
		} else if slices.ContainsFunc(settings, func(s workload.Setting) bool { return s.Field == axis.Field }) {
			return nil, fmt.Errorf("%s cannot be both set and varied", axis.Field)
		}
		var extended [][]results.Param
		for _, point := range points {
			for _, value := range axis.Values {
				extended = append(extended, append(slices.Clone(point), results.Param{Field: axis.Field, Value: value}))
			}
		}
		points = extended
	}
	bySource := make([][]Variant, len(sources))
	for _, point := range points {
		all := slices.Clone(settings)
		for _, param := range point {
			all = append(all, workload.Setting(param))
		}
		loaded, err := loadPoint(sources, all)
		if err != nil {
			return nil, err
		}
		for i, v := range loaded {
			v.Params = point
			bySource[i] = append(bySource[i], v)
		}
	}
	return slices.Concat(bySource...), nil
}

// loadPoint is LoadVariants, for sources of which one may be results.WorstPause.
func loadPoint(sources []string, settings []workload.Setting) ([]Variant, error) {
	at := slices.Index(sources, results.WorstPause)
	if at < 0 {
		return LoadVariants(sources, settings)
	}
	others, err := LoadVariants(slices.Delete(slices.Clone(sources), at, at+1), settings)
	if err != nil {
		return nil, err
	} else if i := slices.IndexFunc(others, func(v Variant) bool { return v.Scenario.Name == results.WorstPause }); i >= 0 {
		return nil, fmt.Errorf("%s is named %q, as the sweep's own scenario is: give it another name", others[i].Source, results.WorstPause)
	}
	worst, err := worstPause(settings)
	return slices.Insert(others, min(at, len(others)), worst), err
}
