package report_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

var notANumber = regexp.MustCompile(`<(path d|text x)="[^>]*(NaN|Inf)`)

// renderAll makes every form of report.
func renderAll(t *testing.T, r *results.Results) {
	t.Helper()
	for _, format := range report.Formats() {
		// A format may refuse results, as benchstat does those of a run.
		_ = must(report.FormatNamed(format))(io.Discard, r)
	}
	var html bytes.Buffer
	if err := page.Write(&html, r); err != nil {
		t.Errorf("the page: %v", err)
	}
	for _, c := range allCharts(r) {
		if err := c.WriteCSV(io.Discard); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
		if err := c.Write(&html, chart.SVG, chart.Slide); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
	if place := notANumber.Find(html.Bytes()); place != nil {
		t.Errorf("something is drawn at %.200s", place)
	}
}

// seeds are small, so that a change to one is likely to matter.
func seeds() [][]byte {
	var texts [][]byte
	for _, sample := range []func() *results.Results{aRun, aReplay, aTTLSweep, aGrid, aWait, aBench} {
		r := sample()
		r.Cells = slices.DeleteFunc(r.Cells, func(c results.Cell) bool { return c.Strategy != "token-lua" && c.Strategy != "set-nx-ex" })
		r.Cells = slices.Delete(r.Cells, 2, max(2, len(r.Cells)-1))
		texts = append(texts, encode(requiring(r, checker.Stock)))
	}
	return texts
}

func FuzzReport(f *testing.F) {
	for _, text := range seeds() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if r, err := results.Decode(bytes.NewReader(text)); err == nil {
			renderAll(t, r)
		}
	})
}

// TestEditedResults makes the edits that keep a file valid JSON, which a fuzzer seldom finds.
func TestEditedResults(t *testing.T) {
	t.Parallel()
	value := regexp.MustCompile(`"\w+":(-?[\d.e+]+|"[^"\\]*"|\[|\{)`)
	commands := regexp.MustCompile(`"command":"\w+"`)
	numbers := strings.Fields("0 -1 1 1000000 9223372036854775807 -9223372036854775808")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	texts, accepted, editRounds := seeds(), 0, testenv.Size(10_000, 300, 60)
	for round := range editRounds {
		text := value.ReplaceAllStringFunc(string(texts[round%len(texts)]), func(field string) string {
			name, old, _ := strings.Cut(field, ":")
			switch {
			case random.IntN(12) > 0 || slices.Contains([]string{`"format"`, `"version"`, `"cells"`, `"verdict"`, `"broken_runs"`, `"properties"`}, name):
				return field
			case old == "[" || old == "{":
				return `"removed":` + old
			case old[0] == '"':
				return name + ":" + pick(`""`, `" "`, `"\u0000\ufffe\n"`, `"日本語😀"`, `"`+strings.Repeat("w", 700)+`"`)
			case strings.Contains(old, "."):
				return name + ":" + pick("0", "-1", "1e308", "-1e308", "5e-324")
			}
			return name + ":" + pick(numbers...)
		})
		if random.IntN(4) == 0 {
			text = commands.ReplaceAllString(text, `"command":"`+pick("run", "replay", "check", "search", "sweep", "bench", "")+`"`)
		}
		if r, err := results.Decode(strings.NewReader(text)); err == nil {
			accepted++
			renderAll(t, r)
		}
	}
	if accepted < editRounds/4 {
		t.Errorf("only %d of %d edited files were accepted, so little was tested", accepted, editRounds)
	}
}

func TestAnEditedWindowCannotHangThePage(t *testing.T) {
	// Porcupine would try every order of these pairs before it gave up on the last unlock.
	window := &checker.Window{}
	for i := range 31 {
		for _, action := range []checker.Action{"lock", "unlock"} {
			window.Operations = append(window.Operations, checker.Operation{Worker: strings.Repeat("w", i+1), Action: action, Call: 1, Return: 2})
		}
	}
	window.Operations = append(window.Operations, checker.Operation{Worker: "x", Action: "unlock", Call: 3, Return: 4})
	r := aReplay()
	r.Cells[0].Properties.Of(checker.Exclusion).Witness.Window = window
	renderAll(t, r)
}
