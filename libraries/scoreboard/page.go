package scoreboard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/libraries/catalog"
)

// The tables stand between these lines of the page.
const (
	startMarker = "<!-- scoreboard -->\n"
	endMarker   = "<!-- end of scoreboard -->\n"
)

const notMeasured = "not measured"

// PagePath is where the page is.
func (b Board) PagePath() string { return filepath.Join(b.Root, "docs", "libraries.md") }

// Page returns the page's text with the tables of the stored results.
func (b Board) Page() (string, error) {
	page, err := os.ReadFile(b.PagePath())
	if err != nil {
		return "", err
	}
	before, rest, _ := strings.Cut(string(page), startMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return "", fmt.Errorf("%s lacks the lines %q and %q", b.PagePath(), startMarker, endMarker)
	}
	tables, err := b.tables()
	return before + startMarker + tables + endMarker + after, err
}

func (b Board) tables() (string, error) {
	overview := row("Name", "Library", "Search", "Worst stall", "Round trips a sale", "Speed, 1 worker", "Speed, 12 workers") + rule(7)
	verdicts := row("Name", "Held", "Broken", "Unknown") + rule(4)
	failovers := row(slices.Concat([]string{"`" + electing + "` on"}, elections)...) + rule(1+len(elections))
	var machines []string
	for _, library := range catalog.All {
		parts := map[string]record{}
		var versions []string
		for _, part := range Parts {
			r, err := b.load(library.Name, part)
			if err != nil {
				return "", err
			}
			if parts[part] = r; r.Machine != nil {
				versions = append(versions, plain(r.Library))
				machines = append(machines, plain(fmt.Sprintf("%s (%s) with %s", cmp.Or(r.Machine.CPU, r.Machine.Arch), words.Count(r.Machine.Cores, "core"), r.Machine.Server)))
			}
		}
		name, run, search, bench := "`"+library.Name+"`", parts["run"], parts["search"], parts["bench"]
		overview += row(name, distinct(versions), search.searchResult(), search.worstStall(), run.roundTrips(), bench.speed(1), bench.speed(12))
		verdicts += row(name, run.held(), run.scenarios(checker.Broken), run.scenarios(checker.Unknown))
		for _, topology := range topologies {
			if Applies(library.Name, topology) {
				failovers += row(append([]string{topology}, parts[topology].verdictsIn(elections)...)...)
			}
		}
	}
	tables := overview + "\n" + verdicts + "\n" + failovers
	if len(machines) > 0 {
		tables += "\nMeasured on " + distinct(machines) + ".\n"
	}
	return tables, nil
}

func (r record) searchResult() string {
	switch {
	case r.Search == nil:
		return notMeasured
	case r.Search.Verdict == checker.Held:
		return "held in " + words.Count(r.Search.Runs, "run")
	case r.Search.Verdict != checker.Broken:
		return string(r.Search.Verdict)
	}
	var finds []string
	for _, f := range r.Search.Finds {
		if len(f.Broken) == 0 {
			continue // This run had no verdict.
		}
		text := "**" + words.List("and", f.Broken...) + "** with " + words.Count(f.Faults, "fault")
		if f.Confirmed != nil {
			text += fmt.Sprintf(" (%d of %d)", f.Confirmed.CameBack, f.Confirmed.Tries)
		}
		finds = append(finds, text)
	}
	return strings.Join(finds, "; ")
}

func (r record) worstStall() string {
	if r.Search == nil || r.Search.Stall == nil {
		return notMeasured
	}
	return fmt.Sprintf("%.1f TTL (%s)", float64(r.Search.Stall.Extra)/float64(r.Search.Stall.TTL), plain(r.Search.Stall.Fault))
}

func (r record) roundTrips() string {
	if r.RoundTrips == 0 {
		return notMeasured
	}
	return fmt.Sprintf("%.1f", r.RoundTrips)
}

func (r record) speed(workers int) string {
	for _, s := range r.Bench {
		if s.Workers == workers && s.Yardstick > 0 {
			ratio := fmt.Sprintf("%.2f", s.Sales/s.Yardstick)
			if s.Verdict != checker.Held {
				ratio += " (" + string(s.Verdict) + ")"
			}
			return ratio
		}
	}
	return notMeasured
}

// held counts among the scenarios that apply to the library.
func (r record) held() string {
	if len(r.Scenarios) == 0 {
		return notMeasured
	}
	count := map[checker.Verdict]int{}
	for _, s := range r.Scenarios {
		count[s.Verdict]++
	}
	return fmt.Sprintf("%d of %d", count[checker.Held], len(r.Scenarios)-count[checker.NotApplicable])
}

// scenarios lists those with a verdict. Those that broke the same properties stand together.
func (r record) scenarios(verdict checker.Verdict) string {
	var order []string
	names := map[string][]string{}
	for _, s := range r.Scenarios {
		if what := words.List("and", s.Broken...); s.Verdict == verdict {
			if names[what] == nil {
				order = append(order, what)
			}
			names[what] = append(names[what], s.Name)
		}
	}
	for i, what := range order {
		order[i] = strings.TrimPrefix("**"+what+":** ", "**:** ") + strings.Join(names[what], ", ")
	}
	return strings.Join(order, "; ")
}

// verdictsIn gives the verdict of each of some scenarios.
func (r record) verdictsIn(names []string) (verdicts []string) {
	for _, name := range names {
		text := notMeasured
		if i := slices.IndexFunc(r.Scenarios, func(s scenario) bool { return s.Name == name }); i >= 0 {
			text = r.Scenarios[i].String()
		}
		verdicts = append(verdicts, text)
	}
	return verdicts
}

// String says which properties broke, or else gives the verdict.
func (s scenario) String() string {
	if len(s.Broken) == 0 {
		return string(s.Verdict)
	}
	return "broke " + words.List("and", s.Broken...)
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func rule(columns int) string { return strings.Repeat("|---", columns) + "|\n" }

func distinct(texts []string) string {
	return words.List("and", slices.Compact(slices.Sorted(slices.Values(texts)))...)
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~]")

// plain keeps an adapter's or a machine's own words from being read as Markdown.
func plain(text string) string { return markup.ReplaceAllString(words.Printable(text), `\$0`) }
