package workload_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/workload"
)

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	m.Run()
}

func parse(text string, settings ...string) (workload.Scenario, error) {
	parsed, err := workload.ParseSettings(settings)
	if err != nil {
		return workload.Scenario{}, err
	}
	return workload.Parse("dir/mine.yaml", strings.NewReader(text), parsed...)
}

const clean = `summary: Café
stock: 1000
ttl: 1.5s
work: {median: 10ms, p99: 1s}
faults:
  - do: partition
    at: 0.5*ttl + 1s
    server: s2
    nodes: [n1, n3]
    for: 1s..pause
`

func TestDefaultsAndFields(t *testing.T) {
	s, err := parse(clean)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(s.Name, " ", s.Servers, s.Workers, s.Requests, s.Retry, s.Bound, s.Faults[0].At.Longest(&s), s.Faults[0].For.Longest(&s))
	if want := "mine 3 4 1200 150ms 8s 1.75s 15s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if half := s.Scaled(0.5); half.Faults[0].At.Longest(&half) != 875*time.Millisecond || half.Wait != s.Wait || half.Timeout != s.Timeout/2 {
		t.Errorf("scaled by a half: %+v", half)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := parse(clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"comments":        "# mine\n" + strings.ReplaceAll(clean, "\n", " # why\n\n"),
		"document marks":  "---\n" + clean + "---\n",
		"spellings":       strings.NewReplacer("1000", "1_000", "1.5s", `"1500 ms"`, "s2", "2").Replace(clean),
		"empty fields":    clean + "    every: ''\n    key: ''\n",
		"exponent":        strings.Replace(clean, "1000", "1e3", 1),
	} {
		if got, err := parse(text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheFileTheLineAndTheFix(t *testing.T) {
	fault := func(fields ...string) string { return "ttl: 2s\nfaults:\n  - " + strings.Join(fields, "\n    ") }
	for text, want := range map[string]string{
		"":                             "the file is empty",
		"- a":                          "line 1: want fields",
		"ttl: 1s\nwrokers: 2":          `line 2: unknown field "wrokers": did you mean "workers"?`,
		"ttl: 1s\nttl: 2s":             "line 2: ttl is already set on line 1",
		"\nttl: 10":                    "line 2: ttl: 10 has no unit: write 10s or 10ms",
		"pause: -1s":                   "line 1: pause: -1s is negative",
		"ttl: 0s":                      "line 1: ttl: 0s is too short",
		"ttl:":                         "line 1: ttl: the value is missing",
		"ttl: 9999h":                   "line 1: ttl: 9999h is too long",
		"wait: never":                  "line 1: wait: want a duration",
		"servers: 0":                   "line 1: servers: want a number from 1 to 1,000",
		"servers: 2.5":                 "line 1: servers: want a whole number",
		"stock: 1,000":                 "line 1: stock: want a whole number",
		"requests: 1e12":               "line 1: requests: want a whole number",
		"servers: 500\nworkers: 500":   "line 2: workers: 500 servers of 500 workers are too many",
		"\nstock: 999999999":           "line 2: stock: selling out takes",
		"work: {median: 1s, p99: 1ms}": "line 1: work: a distribution needs",
		"work:\n  mean: 1s":            `line 2: unknown field "mean": did you mean "median"?`,
		"version: 2":                   "line 1: version: this lockbench reads version 1",
		"ttl: 1s\n---\nttl: 2s":        "line 2: a second scenario",
		"@ttl: 1s":                     "line 1: found character that cannot start any token: indent with spaces",
		"summary: caf\xe9\nttl: 1s":    "invalid trailing UTF-8 octet: save the file as UTF-8",
		"ttl: 1s\n\tstock: 1":          "line 2: found a tab",
		"faults: " + strings.Repeat("[", 50) + strings.Repeat("]", 50): "line 1: values are nested more than 8 deep",
		strings.Repeat("#", workload.MaxFileBytes+1):                   "a scenario may be at most",
		fault("do: puase"):                             `line 3: do: unknown fault "puase": did you mean "pause"?`,
		fault("do: pause", "at: 1s"):                   "line 3: for: pause needs it",
		fault("do: pause", "at: 1s", `for: ""`):        "line 5: for: pause needs it",
		fault("do: clock-jump", "at: 1s", `by: " "`):   "line 5: by: clock-jump needs it",
		fault("do: pause", "for: 1s", `at: ""`):        "line 3: do: pause has no trigger",
		fault("do: pause", "for: 1s"):                  "line 3: do: pause has no trigger",
		fault("do: pause", "at: 1s", "for: 5"):         "line 5: for: 5 has no unit",
		fault("do: pause", "at: 1s", "for: -5s"):       "line 5: for: -5s is negative",
		fault("do: pause", "at: 1s", "for: 2*tll"):     `line 5: for: unknown duration "tll": did you mean "ttl"?`,
		fault("do: pause", "at: 1s", "for: 3s..ttl"):   "line 5: for: the range runs backwards",
		fault("do: crash", "at: 1s", "server: s9"):     "line 5: server: there is no s9: choose up to s3",
		fault("do: cancel", "at: 1s", "worker: s1.w5"): "line 5: worker: there is no s1.w5",
		fault("do: crash", "at: 1s", "for: 1s"):        "line 5: for: it means nothing to crash",
		fault("do: evict", "at: 1s", "key: sku-2"):     `line 5: key: there is no "sku-2"`,
		fault("do: restart", "at: 1s", "nodes: store"): "line 5: nodes: restart strikes lock nodes only",
		fault("do: lose-reply", "step: after-read"):    "line 4: step: lose-reply strikes a command",
		fault("do: crash", "every: 0s"):                "line 4: every: 0s is too short",
	} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), "dir/mine.yaml: "+want) {
			t.Errorf("%.60q: error %v, want %s", text, err, want)
		}
	}
}

func TestSettingsAreBlamedForTheirMistakes(t *testing.T) {
	for setting, want := range map[string]string{
		"ttl":                     "want FIELD=VALUE",
		"tll=2s":                  `tll=2s: unknown field "tll": did you mean "ttl"?`,
		"ttl=2":                   "ttl=2: ttl: 2 has no unit",
		"keys=0":                  "keys=0: keys: want a number from 1",
		"servers=1":               "dir/mine.yaml: line 8: server: there is no s2",
		"faults=[{do: crash}]":    "faults=[{do: crash}]: do: crash has no trigger",
		"work={median: 1s, p99: ": "work={median: 1s, p99:: ",
	} {
		if _, err := parse(clean, setting); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", setting, err, want)
		}
	}
}

// checkRoundTrip checks that both written forms of s give s again.
func checkRoundTrip(t rapid.TB, s workload.Scenario) {
	t.Helper()
	again, err := parse(s.YAML())
	if diff := cmp.Diff(s, again); err != nil || diff != "" {
		t.Fatalf("through YAML: %v\n%s", err, diff)
	}
	again, err = workload.Load("calm", s.Settings()...)
	again.Name, again.Summary = s.Name, s.Summary
	if diff := cmp.Diff(s, again); err != nil || diff != "" {
		t.Fatalf("through %v: %v\n%s", s.Settings(), err, diff)
	}
}

func TestEveryFieldCanBeSetAndWrittenBack(t *testing.T) {
	values := map[string][]string{
		"version": {"1"}, "name": {"a: b", "<x>"}, "summary": {"'#"}, "servers": {"3", "7"}, "workers": {"1", "9"}, "requests": {"1", "1e4"},
		"stock": {"1", "77"}, "keys": {"2"}, "hot": {"12.5%", "1"}, "rate": {"0", "0.1", "1e6/s"}, "nodes": {"3"}, "ttl": {"1ms", "1m1.5s"},
		"pause": {"20s"}, "work": {"0", "{median: 1ms, p99: 2ms}"}, "wait": {"0", "3s", "forever"}, "retry": {"7µs"}, "timeout": {"1s"},
		"topology": {"replica", "cluster"}, "lag": {"0s"}, "store": {"redis", "postgres"},
		"latency": {"3ms"}, "bound": {"1h"}, "faults": {"[]", "[{do: cancel, at: 0s, worker: s1.w1}, {do: partition, every: 1s, server: all, for: ttl}]"},
	}
	rapid.Check(t, func(t *rapid.T) {
		var settings []workload.Setting
		for _, field := range workload.Fields() {
			if value := rapid.SampledFrom(values[field]).Draw(t, field); rapid.Bool().Draw(t, "set") {
				settings = append(settings, workload.Setting{Field: field, Value: value})
			}
		}
		s, err := workload.Load(rapid.SampledFrom(workload.Builtin).Draw(t, "scenario"), settings...)
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, s)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("{topology: replica, lag: 0.1*ttl}")
	f.Add("faults: [&a {do: crash, at: 1s}, *a]")
	for _, name := range workload.All {
		text, _ := workload.Source(name)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parse(text); err == nil {
			checkRoundTrip(t, s)
		}
	})
}
