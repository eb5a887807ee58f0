package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// Benchstat prints results in Go's benchmark format: a line for each run of a
// benchmark, or one of costs for each cell of another command.
func Benchstat(w io.Writer, r *results.Results) error {
	var records []benchfmt.Record
	for _, unit := range []string{"sales/s", "fairness"} {
		records = append(records, &benchfmt.UnitMetadata{
			UnitMetadataKey: benchfmt.UnitMetadataKey{Unit: unit, Key: "better"}, OrigUnit: unit, Value: "higher",
		})
	}
	for _, c := range digest.Cells(r) {
		all := benchSeries(c)
		for run := range c.Runs {
			line := &benchfmt.Result{Config: benchConfig(r), Name: benchName(c), Iters: 1}
			for _, s := range all {
				if run < len(s.values) {
					line.Values = append(line.Values, benchfmt.Value{Value: s.values[run], Unit: s.unit})
				}
			}
			if len(line.Values) == 0 {
				break
			}
			records = append(records, line)
		}
	}
	out := benchfmt.NewWriter(w)
	for _, record := range records {
		if err := out.Write(record); err != nil {
			return err
		}
	}
	return nil
}

func benchConfig(r *results.Results) (config []benchfmt.Config) {
	var pairs [][2]string
	if m := r.Machine; m != nil {
		pairs = [][2]string{{"goos", m.OS}, {"goarch", m.Arch}, {"cpu", m.CPU}, {"server", m.Server}}
	}
	if r.Interrupted {
		pairs = append(pairs, [2]string{"interrupted", "true"})
	}
	for _, pair := range pairs {
		config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(words.Printable(cmp.Or(pair[1], "unknown"))), File: true})
	}
	return config
}

// nameSyntax is what would end a part of a benchmark's name.
var nameSyntax = regexp.MustCompile(`[\pZ\pC/=]`)

// benchName ends with the cell's verdict, so a speed never stands without it.
func benchName(c *results.Cell) benchfmt.Name {
	name := "Lock"
	add := func(key, value string) {
		name += fmt.Sprintf("/%s=%s", nameSyntax.ReplaceAllString(key, "_"), nameSyntax.ReplaceAllString(value, "_"))
	}
	add("strategy", c.Strategy)
	add("scenario", c.Scenario)
	for _, p := range c.Params {
		add(p.Field, p.Value)
	}
	if digest.Oversold(c) > 0 {
		add("check", "OVERSOLD")
	} else {
		add("check", string(c.Verdict()))
	}
	return benchfmt.Name(name)
}

// benchFigure is one figure of each run.
type benchFigure struct {
	unit   string
	values []float64
}

// benchSeries gives times in ns, which benchstat turns into seconds.
func benchSeries(c *results.Cell) []benchFigure {
	b := c.Bench
	if b == nil {
		return costSeries(c)
	}
	all := []benchFigure{{"sales/s", b.SalesPerSecond.Samples}}
	for _, l := range []struct {
		name string
		results.Percentiles
	}{{"acquire", b.Acquire}, {"total", b.EndToEnd}} {
		all = append(all,
			benchFigure{l.name + "-p50-ns", l.P50.Samples}, benchFigure{l.name + "-p99-ns", l.P99.Samples},
			benchFigure{l.name + "-p99.9-ns", l.P999.Samples}, benchFigure{l.name + "-max-ns", l.Max.Samples})
	}
	return append(all,
		benchFigure{"hand-off-ns", b.HandOff.Samples}, benchFigure{"fairness", b.Fairness.Samples},
		benchFigure{"turned-away/request", b.TurnedAwayShare.Samples}, benchFigure{"trips/sale", b.RoundTripsPerSale.Samples})
}

func costSeries(c *results.Cell) []benchFigure {
	if c.Requests() == 0 {
		return nil
	}
	duration := func(name string, d time.Duration) benchFigure {
		if c.Simulated {
			name = "simulated-" + name
		}
		return benchFigure{name + "-ns", []float64{float64(d)}}
	}
	all := []benchFigure{
		{"turned-away/request", []float64{c.TurnedAwayShare()}}, duration("longest-stall", c.LongestStall), duration("longest-wait", c.LongestWait),
	}
	if digest.HasTrips(c) {
		all = append(all, benchFigure{"trips/sale", []float64{c.RoundTripsPerSale()}})
	}
	return all
}
