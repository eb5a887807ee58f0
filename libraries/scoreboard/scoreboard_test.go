package scoreboard

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

func TestThePageMatchesTheStoredResults(t *testing.T) {
	board := Board{Root: "../.."}
	want, err := board.Page()
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(board.PagePath()); string(got) != want {
		t.Error(`docs/libraries.md is out of date: run "go run -C libraries . scoreboard --parts none"`)
	}
}

func TestResultsBecomeARowWithNoPathInThem(t *testing.T) {
	const replay = "/home/somebody/lockbench replay"
	verdict := func(v checker.Verdict, properties ...checker.Property) results.Properties {
		all := results.Properties{}
		for _, p := range properties {
			all[p] = &results.Property{Verdict: v, Replay: replay}
		}
		return all
	}
	held := verdict(checker.Held, checker.Properties...)
	bench := func(strategy string, workers int, sales float64, p results.Properties) results.Cell {
		return results.Cell{Strategy: strategy, Properties: p, Bench: &results.Bench{Workers: workers, SalesPerSecond: results.Estimate{Median: sales}}}
	}
	board := Board{Root: t.TempDir()}
	for part, cells := range map[string][]results.Cell{
		"run": {
			{Strategy: "pottery", Scenario: "calm", Properties: held, Cost: checker.Cost{Sales: 4, RoundTrips: 50}},
			{Strategy: "pottery", Scenario: "slow-work", Properties: verdict(checker.Broken, checker.Exclusion, checker.Stock)},
			{Strategy: "pottery", Scenario: "crash", Properties: verdict(checker.Unknown, checker.Stock)},
			{Strategy: "pottery", Scenario: "failover"},
		},
		"search": {{Strategy: "pottery", Properties: verdict(checker.Broken, checker.Handoff), Search: &results.Search{
			Found: &results.Counterexample{Faults: 2, Confirmed: &results.Confirmation{CameBack: 3, Tries: 5}},
			Stalls: []results.Stall{
				{Fault: "cancel", Extra: time.Second, TTL: 2 * time.Second},
				{Fault: "crash", Extra: 3 * time.Second, TTL: 2 * time.Second, Replay: replay},
			},
		}}},
		"bench": {
			bench(yardstick, 1, 1000, held), bench(yardstick, 12, 400, held),
			bench("pottery", 1, 250, held), bench("pottery", 12, 200, verdict(checker.Broken, checker.Stock)),
		},
	} {
		r := &results.Results{Machine: &results.Machine{}, Strategies: []results.Strategy{{Name: "pottery", Summary: "a|b 1.0, through --exec"}}, Cells: cells}
		if err := board.store("pottery", part, summarize("pottery", r)); err != nil {
			t.Fatal(err)
		}
		if text, _ := os.ReadFile(board.path("pottery", part)); strings.Contains(string(text), "somebody") {
			t.Errorf("the %s holds a path: %s", part, text)
		}
	}
	tables, err := board.tables()
	for _, want := range []string{
		"| `pottery` | a\\|b 1.0 | **handoff** with 2 faults (3 of 5) | 1.5 TTL (crash) | 12.5 | 0.25 | 0.50 (broken) |\n",
		"| `pottery` | 1 of 3 | **exclusion and stock:** slow-work | crash |\n",
		"| `go-zero` | not measured |  |  |\n",
	} {
		if !strings.Contains(tables, want) {
			t.Errorf("the tables lack %q: %v\n%s", want, err, tables)
		}
	}
}
