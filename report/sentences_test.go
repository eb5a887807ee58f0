package report_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

// everyForm is results as the terminal, Markdown and the page show them.
func everyForm(t *testing.T, r *results.Results) []string {
	t.Helper()
	var html strings.Builder
	if err := page.Write(&html, r); err != nil {
		t.Fatal(err)
	}
	return []string{printed(t, "table", r), printed(t, "markdown", r), html.String()}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q should not be in %q", part, text[max(0, i-80):min(len(text), i+80)])
		}
	}
}

// uniform is a run with one verdict on every property.
func uniform(verdict checker.Verdict, seed int64) *results.Cell {
	return new(results.FromRun(checker.Uniform(verdict, ""), seed))
}

// sketch makes results from a word for each strategy, with a letter for each of
// its cells: held, broken, unknown or n/a. A sweep's cells are values of the TTL.
func sketch(command, rows string) *results.Results {
	verdicts := map[rune]checker.Verdict{'h': checker.Held, 'b': checker.Broken, 'u': checker.Unknown, 'n': checker.NotApplicable}
	r := results.New(command)
	for i, row := range strings.Fields(rows) {
		for j, letter := range row {
			c := uniform(verdicts[letter], 1)
			if c.Strategy, c.Scenario = string(rune('A'+i)), string(rune('x'+j)); command == "sweep" {
				c.Scenario, c.Params = "x", []results.Param{{Field: "ttl", Value: string(rune('1'+j)) + "s"}}
			}
			r.Cells = append(r.Cells, *c)
		}
	}
	return r
}

func TestAHeadlineClaimsOnlyWhatWasTested(t *testing.T) {
	const kept = " kept the stock right and kept selling "
	for _, test := range [][3]string{
		{"run", "hhh", "A" + kept + "across 3 scenarios"},
		{"run", "hnn", "A" + kept + "in the 1 scenario that applied, of 3"},
		{"run", "hhn hbh", "Only A" + kept + "in the 2 scenarios that applied, of 3"},
		{"run", "hhn hhh", "A and B" + kept + "in the 2 to 3 scenarios that applied, of 3"},
		{"run", "hhu", "A has no verdict under z"},
		{"run", "nn", "A has no verdict under x and y"},
		{"run", "hh nn", "A" + kept + "across 2 scenarios; 1 had no verdict"},
		{"run", "hb hu", "No strategy is known to have" + kept + "in every scenario that applied; 1 had no verdict"},
		{"sweep", "bh", "Under x, A kept the stock only at ttl 2s"},
		{"sweep", "bhu", "Under x, A kept the stock at ttl 2s; 1 of 3 points had no verdict"},
		{"sweep", "hh nn", "A kept the stock at every ttl tried under x; 2 of 4 points had no verdict"},
		{"sweep", "nn", "No point has a verdict on the stock under x"},
		{"search", "h n", "The search found no way to break A, and has no verdict on B"},
		{"search", "b u", "The search broke A, and has no verdict on B"},
		{"check", "n", "No verdict on x"},
	} {
		if got := document.New(sketch(test[0], test[1])).Headline; got != test[2] {
			t.Errorf("%s of %s: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}

func TestOnlyTestedRunsCountAsHeld(t *testing.T) {
	r := sketch("run", "h")
	untested := uniform(checker.Unknown, 2)
	for _, p := range untested.Properties {
		p.Untested = true
	}
	for _, more := range []*results.Cell{untested, uniform(checker.Held, 3), uniform(checker.NotApplicable, 4)} {
		r.Cells[0].Add(more)
	}
	wantAll(t, printed(t, "table", r), "A 0 of 2 ")
	wantAll(t, printed(t, "junit", r), "stock held (in 2 of 4 runs)")
	wantAll(t, everyForm(t, r)[2], "held <small>in 2 of 4 runs</small>")
	wantAll(t, strings.Join(draw(t, chart.Overview(r)[0], chart.Slide).words(), " "), "held in 2 of 4 runs")
}

func TestACellThatWasNotCheckedIsNotCountedAsPassed(t *testing.T) {
	r := sketch("run", "hh")
	r.Cells[1].Properties.Of(checker.Stock).Verdict = checker.NotApplicable
	for _, text := range everyForm(t, requiring(r, checker.Stock)) {
		wantAll(t, text, "Passed", "stock is n/a in 1 of 2 cells: A under y.")
	}
	wantAll(t, printed(t, "junit", r), `tests="2" failures="0" errors="0" skipped="1"`)
	for _, text := range everyForm(t, requiring(sketch("run", "hu"), checker.Stock)) {
		wantAll(t, text, "No answer")
		wantNone(t, text, "Passed")
	}
}

func TestACounterexampleIsOneRunAndHasNoUncheckedCounts(t *testing.T) {
	r := sketch("search", "h")
	c := &r.Cells[0]
	c.Runs, c.Served, c.Search = 65, 2, &results.Search{Found: &results.Counterexample{}}
	c.Properties[checker.Stock] = &results.Property{Verdict: checker.NotApplicable}
	c.Properties[checker.Lease] = &results.Property{Verdict: checker.Broken, BrokenRuns: 1}
	for _, text := range everyForm(t, r) {
		wantAll(t, text, "Run 65 of the search", "in 1 run", "served 2")
		wantNone(t, text, "lost updates", "65 runs", "round trips per sale")
	}
}

func TestAStoryComesWithItsOwnCommandAndWindows(t *testing.T) {
	// Older results told the first broken run, even if a later one was worse.
	r := aRun()
	c := r.Cell("token-lua", "long-pause")
	r.Cells = []results.Cell{*c}
	stock := c.Properties.Of(checker.Stock)
	stock.Seed, stock.Replay = 2, "the command of seed 2"
	html := everyForm(t, r)[2]
	wantAll(t, html, "The story of seed 1", "long-pause --seed 1", "operations that broke exclusion", "first on seed 2")
	wantNone(t, html, "the command of seed 2", "operations that broke stock")
}

func TestABenchmarkNamesNoFlawedWinnerWithoutAWarning(t *testing.T) {
	// In aBench, none is the fastest and gets the stock wrong, and setnx is flawed and beats token-lua.
	for kept, want := range map[string]string{
		"none setnx token-lua": "With 16 workers, token-lua sold 3,000 items a second and kept the stock right",
		"setnx":                "No strategy here is known to be sound: with 16 workers, setnx (flawed) sold 9,000 items a second",
		"none":                 "No strategy here is known to be sound: with 16 workers, none (stock wrong) sold 81,000 items a second",
	} {
		r := aBench()
		r.Cells = slices.DeleteFunc(r.Cells, func(c results.Cell) bool { return !slices.Contains(strings.Fields(kept), c.Strategy) })
		for _, text := range everyForm(t, r) {
			if wantAll(t, text, want); strings.Contains(kept, "setnx") {
				wantAll(t, text, "setnx is not for production")
			}
		}
		for _, c := range chart.Overview(r) {
			wantNone(t, strings.NewReplacer("setnx (flawed)", "", "none (stock wrong)", "").Replace(c.Title), "setnx", "none")
		}
	}
}

func TestCellsSayWhatHappenedInWords(t *testing.T) {
	// With no lock, three workers read each stock together, so four of the first six sales repeat an item.
	// The frozen holder of token-lua repeats one, though its stock may not run out.
	r := aRun()
	if none, frozen := r.Cell("none", "calm").SoldTwice, r.Cell("token-lua", "long-pause").SoldTwice; none != 4 || frozen != 1 {
		t.Errorf("none sold %d items twice and token-lua %d, want 4 and 1", none, frozen)
	}
	wantAll(t, printed(t, "table", r), "token-lua held held oversold (1) oversold (1)", "setnx held stuck", "fenced held held two inside")
	for _, text := range append(everyForm(t, r), strings.Join(draw(t, chart.Overview(r)[0], chart.Slide).words(), " ")) {
		wantAll(t, text, "oversold", "two inside", "stuck", "flawed")
		if code := regexp.MustCompile(`\b(ELS|ES|PH)\b`).FindString(text); code != "" {
			t.Errorf("a report has the code %s", code)
		}
	}
}

func TestARunEndsWithCostsAndARecommendation(t *testing.T) {
	table := printed(t, "table", aRun())
	_, ending, _ := strings.Cut(table, "What each strategy costs:")
	wantAll(t, ending, "stall after a crash", "setnx (flawed) 3 of 4", "If you can do without a Redis lock: use atomic. It broke nothing.",
		"use fenced. It kept the stock right, but let two workers inside under long-pause and tutorial.",
		"nothing here is safe to recommend. watchdog did best, but oversold under long-pause.")
	for _, r := range []*results.Results{aRun(), withStrategies(aRun(), "java-redisson-unchecked", "a", "java-redisson-fenced", "b", "c", "d")} {
		for line := range strings.Lines(printed(t, "table", r)) {
			if utf8.RuneCountInString(line) > 101 && !strings.Contains(line, "lockbench replay") {
				t.Errorf("a line is wider than 100 columns: %s", line)
			}
		}
	}
}

func TestARecommendationIsTrueOfItsResults(t *testing.T) {
	const none = "None: each strategy here is flawed on purpose, lacks a verdict or passed no scenario."
	for _, test := range []struct {
		rows, want string
		edit       func(*results.Results)
	}{
		{"hh hb", "use A. It broke nothing.", nil},
		{"hn hh", "use B. It broke nothing.", nil},
		{"hn hb", "use A. It broke nothing, but had nothing to check under y.", nil},
		{"hu hb", "nothing here is safe to recommend. B did best, but got the stock wrong under y; got stuck under y.", nil},
		{"hu bb nn", none, nil},
		{"hh bb", none, func(r *results.Results) { r.Strategies = []results.Strategy{{Name: "A", Flaw: "it has no expiry"}} }},
		{"hh bb", none, func(r *results.Results) { r.Cells[0].Properties.Of(checker.Handoff).Verdict = checker.Unknown }},
		{"hh hh", "", func(r *results.Results) { r.Interrupted = true }},
		{"hh hh", "", func(r *results.Results) { r.Shard = &results.Shard{Index: 1, Count: 2} }},
	} {
		r := sketch("run", test.rows)
		if test.edit != nil {
			test.edit(r)
		}
		for _, text := range everyForm(t, r) {
			if wantAll(t, text, test.want); test.want == "" {
				wantNone(t, text, "Recommendation")
			}
		}
	}
}
