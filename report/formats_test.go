package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
)

func printed(t testing.TB, format string, r *results.Results) string {
	t.Helper()
	var out bytes.Buffer
	if err := must(report.FormatNamed(format))(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func requiring(r *results.Results, properties ...checker.Property) *results.Results {
	r.Gate = (&results.Demands{Require: properties}).Judge(r)
	return r
}

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Class   string  `xml:"classname,attr"`
		Name    string  `xml:"name,attr"`
		Failure *string `xml:"failure"`
		Error   *string `xml:"error"`
	} `xml:"testsuite>testcase"`
}

func readJUnit(t testing.TB, r *results.Results) (j junit) {
	t.Helper()
	if err := xml.Unmarshal([]byte(printed(t, "junit", r)), &j); err != nil {
		t.Fatal(err)
	}
	return j
}

func TestJUnitFailsExactlyWhatFailsTheJob(t *testing.T) {
	searched := aReplay()
	searched.Command = "search"
	for name, test := range map[string]struct {
		r              *results.Results
		failed, errors []string
	}{
		"a plain run":   {r: aRun()},
		"a requirement": {r: requiring(aRun(), checker.Progress), failed: []string{"setnx/crash"}},
		"no verdict":    {r: withUnknown(aRun(), "atomic", "calm"), errors: []string{"atomic/calm"}},
		"a search":      {r: searched, failed: []string{"set-nx-ex/tutorial", "token-lua/tutorial", "fenced/tutorial"}},
	} {
		j := readJUnit(t, test.r)
		var failed, errors []string
		for _, c := range j.Cases {
			if c.Failure != nil {
				if failed = append(failed, c.Class+"/"+c.Name); !strings.Contains(*c.Failure, "lockbench replay --strategy "+c.Class) {
					t.Errorf("%s: a failure has no replay command:\n%s", name, *c.Failure)
				}
			}
			if c.Error != nil {
				errors = append(errors, c.Class+"/"+c.Name)
			}
		}
		if !slices.Equal(failed, test.failed) || !slices.Equal(errors, test.errors) {
			t.Errorf("%s: got failures %q and errors %q, want %q and %q", name, failed, errors, test.failed, test.errors)
		}
		if j.Tests != len(test.r.Cells) || j.Failures != len(failed) || j.Errors != len(errors) {
			t.Errorf("%s: the totals %d, %d and %d do not match the cases", name, j.Tests, j.Failures, j.Errors)
		}
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flat, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestMarkdown(t *testing.T) {
	wantAll(t, printed(t, "markdown", requiring(aRun(), checker.Progress)),
		"### FAILED against the requirement of progress **setnx under crash:** progress is broken in 2 of 2 runs",
		"```sh lockbench replay --strategy setnx --scenario crash --seed 1",
		"Verdicts of 2 runs in each cell, from seed 1, in simulated time.",
		"| setnx | held | **stuck** | held | held |")
	wantAll(t, printed(t, "markdown", requiring(aReplay(), checker.Progress)), "**Passed:**", "```text set-nx-ex under tutorial")
	wantAll(t, printed(t, "markdown", aBench()), "### With 16 workers", "| atomic | 27,000 | held | 24,300 to 32,400 |")
}

func TestCSV(t *testing.T) {
	r := aRun()
	rows := must(csv.NewReader(strings.NewReader(printed(t, "csv", r))).ReadAll())
	if len(rows) != len(r.Cells)+1 {
		t.Fatalf("got %d rows for %d cells", len(rows), len(r.Cells))
	}
	row := rows[slices.IndexFunc(rows, func(row []string) bool { return row[0] == "setnx" && row[1] == "crash" })]
	for heading, want := range map[string]string{"runs": "2", "simulated_time": "true", "stock": "held", "progress": "broken", "progress_broken_runs": "2"} {
		if got := row[slices.Index(rows[0], heading)]; got != want {
			t.Errorf("%s is %q, want %q", heading, got, want)
		}
	}
}

func TestTableRuleIsAsLongAsTheRows(t *testing.T) {
	lines := strings.Split(strings.Split(printed(t, "table", aRun()), "\n\n")[1], "\n")
	rule, longest := lines[1], slices.MaxFunc(slices.Delete(slices.Clone(lines), 1, 2), func(a, b string) int { return len(a) - len(b) })
	if rule != strings.Repeat("-", len(longest)) {
		t.Errorf("the rule does not fit the longest row:\n%s\n%s", rule, longest)
	}
}

func TestSweepSaysWhereTheSafeRegionEnds(t *testing.T) {
	for _, format := range []string{"table", "markdown"} {
		plain := func(r *results.Results) string { return strings.ReplaceAll(printed(t, format, r), "**", "") }
		wantAll(t, plain(aTTLSweep()),
			"token-lua under long-pause kept the stock at ttl 20s to 30s, but got the stock wrong at ttl 5s to 10s.",
			"fenced under long-pause kept the stock at every ttl tried.",
			"only for the values and the pauses tried (15s), in 2 runs each",
			"may not be the worst moment", "No TTL is recommended",
			"100% (34.2-100.0)") // Wilson's interval for 2 of 2
		wantAll(t, plain(aGrid()),
			"token-lua under worst-pause with pause=15s kept the stock at ttl 20s, but got the stock wrong at ttl 5s.",
			"token-lua under worst-pause with pause=30s got the stock wrong at every ttl tried.",
			"fenced under worst-pause kept the stock at every ttl tried, whatever the pause.",
			"the pauses tried (up to 30s)")
	}
}

func TestAnUnknownPointIsNotCalledSafe(t *testing.T) {
	r := aTTLSweep()
	first := r.Cell("fenced", "long-pause") // ttl=20s
	params := first.Params
	withUnknown(r, "fenced", "long-pause")
	first.Params = params
	wantAll(t, printed(t, "table", r), "fenced under long-pause kept the stock at ttl 5s to 10s and 30s, but has no verdict at ttl 20s.")
}

func TestMergedShardsOfASweepEqualTheWhole(t *testing.T) {
	t.Parallel()
	var parts []results.Part
	for index := 1; index <= 3; index++ {
		s := ttlSample
		s.shard = &results.Shard{Index: index, Count: 3}
		part := decode(encode(s.make()))
		renderAll(t, part) // Some of a shard's cells have no runs.
		parts = append(parts, results.Part{Results: part})
	}
	if diff := cmp.Diff(aTTLSweep(), must(results.Merge(parts))); diff != "" {
		t.Errorf("(-whole +merged):\n%s", diff)
	}
}

// The names are those of junit-10.xsd, by which Jenkins's xUnit plugin refuses any other.
func TestJUnitKeepsToJenkinssSchema(t *testing.T) {
	const problem = "type message"
	allowed := map[string]string{
		"testsuites": "name time tests failures errors", "testsuite": "name time tests failures errors skipped", "testcase": "name time classname",
		"failure": problem, "error": problem, "skipped": problem, "system-out": "",
	}
	seen := map[string]bool{}
	decoder := xml.NewDecoder(strings.NewReader(printed(t, "junit", requiring(sketch("run", "hbun"), checker.Stock))))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if element, ok := token.(xml.StartElement); ok {
			seen[element.Name.Local] = true
			for _, attribute := range element.Attr {
				if !slices.Contains(strings.Fields(allowed[element.Name.Local]), attribute.Name.Local) {
					t.Errorf("%s may not have the attribute %s", element.Name.Local, attribute.Name.Local)
				}
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(allowed)), slices.Sorted(maps.Keys(seen))); diff != "" {
		t.Errorf("the elements (-want +got):\n%s", diff)
	}
}
