package report_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

var onlySVG = report.Options{Formats: []chart.Format{chart.SVG}}

// save returns every file that is in the folder afterwards.
func save(t *testing.T, folder string, r *results.Results, options report.Options) map[string]string {
	t.Helper()
	if _, err := report.Save(t.Context(), folder, r, options); err != nil {
		t.Fatal(err)
	}
	return filesIn(t, folder)
}

func filesIn(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(os.ReadFile(filepath.Join(folder, name))))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestTheSameRunGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	again := runSample.make()
	if !bytes.Equal(encode(aRun()), encode(again)) {
		t.Error("the results of two runs differ")
	}
	if diff := cmp.Diff(save(t, t.TempDir(), aRun(), onlySVG), save(t, t.TempDir(), again, onlySVG)); diff != "" {
		t.Errorf("the reports of two runs differ:\n%s", diff)
	}
	for kind, sample := range everyKind {
		if !maps.Equal(save(t, t.TempDir(), sample(), onlySVG), save(t, t.TempDir(), sample(), onlySVG)) {
			t.Errorf("two reports of one %s differ", kind)
		}
	}
}

func TestDefaultFiles(t *testing.T) {
	r := aRun()
	r.Cells = slices.DeleteFunc(r.Cells, func(c results.Cell) bool { return c.Strategy != "setnx" })
	got := slices.Sorted(maps.Keys(save(t, t.TempDir(), r, report.Options{Size: must(chart.ParseSize("640x360"))})))
	want := []string{
		".lockbench-files", "charts/matrix.csv", "charts/matrix.png", "charts/matrix.svg", "charts/round-trips.csv", "charts/round-trips.svg",
		"charts/timelines/setnx_crash.csv", "charts/timelines/setnx_crash.svg", "index.html",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAReplayLeavesTheRunsFilesAlone(t *testing.T) {
	folder := t.TempDir()
	before, after := save(t, folder, aRun(), onlySVG), save(t, folder, aReplay(), onlySVG)
	for name, text := range before {
		if after[name] != text && name != ".lockbench-files" {
			t.Errorf("the replay changed %s", name)
		}
	}
	for _, name := range []string{"replay.html", "charts/timeline_tutorial.svg", "charts/timeline_watchdog_tutorial.svg"} {
		if after[name] == "" {
			t.Errorf("the replay did not write %s", name)
		}
	}
}

func TestNewResultsLeaveNoChartOfThoseTheyReplace(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	save(t, folder, aRun(), report.Options{Formats: []chart.Format{chart.PDF}})
	save(t, folder, aReplay(), onlySVG)
	save(t, folder, aTTLSweep(), onlySVG)
	got := save(t, folder, withStrategies(aReplay(), "mine"), onlySVG)

	fresh := t.TempDir()
	save(t, fresh, aTTLSweep(), onlySVG)
	if diff := cmp.Diff(save(t, fresh, withStrategies(aReplay(), "mine"), onlySVG), got); diff != "" {
		t.Errorf("(-in a fresh folder +after other results):\n%s", diff)
	}
}

func TestAFileOfTheUsersIsNotReplaced(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "index.html"), []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	saved, files := must(report.Save(t.Context(), folder, aRun(), onlySVG)), filesIn(t, folder)
	if files["index.html"] != "mine" || !strings.Contains(files["index-2.html"], "<html") || filepath.Base(saved.Paths[0]) != "index-2.html" || len(saved.Notes) != 1 {
		t.Errorf("got %+v, and the files %q", saved, slices.Sorted(maps.Keys(files)))
	}
}

func TestThePageStaysUnderTenMegabytes(t *testing.T) {
	t.Parallel()
	// These are three times the cells of the whole catalogue, and all of them are broken.
	r := aRun()
	told := *r.Cell("token-lua", "long-pause")
	r.Cells = nil
	for i := range 1080 {
		told.Strategy, told.Scenario = "lock-"+strconv.Itoa(i/20), "fault-"+strconv.Itoa(i%20)
		r.Cells = append(r.Cells, told)
	}
	var html strings.Builder
	if err := page.Write(&html, r); err != nil {
		t.Fatal(err)
	}
	timelines, untold := strings.Count(html.String(), `class="timeline"`), strings.Count(html.String(), "no room for this story")
	if html.Len() >= 10_000_000 || timelines < 360 || untold == 0 || timelines+untold != len(r.Cells) {
		t.Errorf("the page has %d bytes and %d timelines, and says that it left %d out", html.Len(), timelines, untold)
	}
}
