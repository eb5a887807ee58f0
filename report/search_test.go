package report_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/results"
)

// aLiveSearch has made-up counts, and a find with the story of each of the named strategies in aReplay.
func aLiveSearch(stories ...string) *results.Results {
	r := sketch("search", "h")
	c := &r.Cells[0]
	c.Strategy, c.Scenario, c.Engine, c.Runs = "mine", "search", "live", 120
	c.Search = &results.Search{
		Workloads: strings.Fields("a b c d e"), Places: "each command", Dismissed: 2, Elapsed: 8 * time.Second,
		Coverage: &results.Coverage{None: results.Tried{Runs: 5, Possible: 5}, One: results.Tried{Runs: 115, Possible: 400}, WholeWorkloads: 2, Stalled: 3},
	}
	var finds []results.Cell
	for i, strategy := range stories {
		find := *aReplay().Cell(strategy, "tutorial")
		find.Strategy, find.Scenario, find.Engine, find.Simulated, find.Runs = c.Strategy, c.Scenario, c.Engine, false, 10+i
		find.Search = &results.Search{Found: &results.Counterexample{YAML: "stock: 3\n", Confirmed: &results.Confirmation{CameBack: 4 - i, Tries: 5}}}
		finds = append(finds, find)
	}
	c.SetFinds(finds)
	return r
}

func TestALiveSearchSaysWhatItCoveredInRealTime(t *testing.T) {
	covered := []string{
		"120 runs on real servers", "every single fault was tried on 2 of 5 workloads", "15 runs a second, for 8 s",
		"3 runs that the machine disturbed", "2 finds in mine never came back on real processes",
	}
	for _, text := range everyForm(t, aLiveSearch()) {
		wantAll(t, text, covered...)
		wantNone(t, text, "simulated", "shard", "It came back")
	}
	for _, text := range everyForm(t, aLiveSearch("set-nx-ex", "token-lua")) {
		wantAll(t, text, append(covered, "It came back in 4 of 5 runs on real processes.", "It came back in 3 of 5 runs")...)
		wantNone(t, text, "simulated", "shard")
	}
}

func TestEachBugHasATimelineAndANamedScenario(t *testing.T) {
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "counterexamples"), 0o777); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(filepath.Join(folder, "counterexamples", "mine.yaml"), []byte("the user's"), 0o666); err != nil {
		t.Fatal(err)
	}
	files := save(t, folder, aLiveSearch("set-nx-ex", "token-lua"), onlySVG)
	// Only set-nx-ex deletes a key that is not its own.
	wantAll(t, files["charts/timelines/mine_search.svg"], "deleted")
	wantAll(t, files["charts/timelines/mine_search_2.svg"], "expired")
	wantNone(t, files["charts/timelines/mine_search_2.svg"], "deleted")
	wantAll(t, files["index.html"], "counterexamples/mine-2.yaml", "counterexamples/mine_2.yaml")
}
