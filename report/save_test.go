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

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/page"
	"github.com/lockbench/lockbench/results"
)

var onlySVG = report.Pictures{Formats: []chart.Format{chart.SVG}, Size: chart.Slide}

// save returns every file that is in the folder afterwards.
func save(t *testing.T, folder string, r *results.Results, pictures report.Pictures) map[string]string {
	t.Helper()
	if _, err := report.Save(t.Context(), must(outdir.Open(folder)), r, pictures); err != nil {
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
	got := slices.Sorted(maps.Keys(save(t, t.TempDir(), r, report.Pictures{Size: must(chart.ParseSize("640x360"))})))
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

func TestOnlyOurOwnStaleTimelinesAreRemoved(t *testing.T) {
	folder := t.TempDir()
	const stale, theirs = "charts/timelines/setnx_crash.svg", "charts/timelines/notes.txt"
	if save(t, folder, aRun(), onlySVG)[stale] == "" {
		t.Fatalf("there is no %s to begin with", stale)
	}
	manifest := filepath.Join(folder, ".lockbench-files")
	for name, text := range map[string]string{
		theirs: "mine", "keep.txt": "mine", ".lockbench-files": string(must(os.ReadFile(manifest))) + "charts/timelines/../../keep.txt\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	files := save(t, folder, withStrategies(aRun(), "fixed"), onlySVG)
	if files[stale] != "" || files[theirs] != "mine" || files["keep.txt"] != "mine" {
		t.Errorf("the folder has %q", slices.Sorted(maps.Keys(files)))
	}
}

func TestAFileOfTheUsersIsNotReplaced(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "index.html"), []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := report.Save(t.Context(), must(outdir.Open(folder)), aRun(), onlySVG)
	if err == nil || !strings.Contains(err.Error(), "index.html") || filesIn(t, folder)["index.html"] != "mine" {
		t.Errorf("got the error %v, and the page %.20q", err, filesIn(t, folder)["index.html"])
	}
}

func TestThePageStaysUnderTenMegabytes(t *testing.T) {
	// These are three times the cells of the whole catalogue, and all of them are broken.
	r := aRun()
	told := *r.Cell("token-lua", "long-pause")
	r.Cells = nil
	for i := range 1080 {
		told.Strategy, told.Scenario = "lock-"+strconv.Itoa(i/20), "fault-"+strconv.Itoa(i%20)
		r.Cells = append(r.Cells, told)
	}
	var html strings.Builder
	if err := page.Write(&html, r, ""); err != nil {
		t.Fatal(err)
	}
	timelines, untold := strings.Count(html.String(), "scroll timeline"), strings.Count(html.String(), "no room for this story")
	if html.Len() >= 10_000_000 || timelines < 360 || untold == 0 || timelines+untold != len(r.Cells) {
		t.Errorf("the page has %d bytes and %d timelines, and says that it left %d out", html.Len(), timelines, untold)
	}
}
