package catalog

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestALanguageIsBuiltAgainOnlyWhenItMustBe(t *testing.T) {
	dir := t.TempDir()
	library := Library{Language: &Language{
		Name: "Test", sources: []string{"source"}, output: "output",
		steps: [][]string{{"sh", "-c", "printf x >>builds; cp source output; grep -q good source"}},
	}}
	for _, step := range []struct {
		what, source, remove, builds string
	}{
		{what: "the first time", source: "good", builds: "x"},
		{what: "with no change", source: "good", builds: "x"},
		{what: "with a new source", source: "good too", builds: "xx"},
		{what: "with no output", source: "good too", remove: "output", builds: "xxx"},
		{what: "with a source that fails", source: "bad", builds: "xxxx"},
		{what: "with the source from before the failure", source: "good too", builds: "xxxxx"},
	} {
		if err := os.WriteFile(filepath.Join(dir, "source"), []byte(step.source), 0o666); err != nil {
			t.Fatal(err)
		}
		if step.remove != "" {
			_ = os.Remove(filepath.Join(dir, step.remove))
		}
		err := BuildAdapters(t.Context(), dir, io.Discard, library)
		builds, _ := os.ReadFile(filepath.Join(dir, "builds"))
		if string(builds) != step.builds || (err != nil) != (step.source == "bad") {
			t.Fatalf("%s: %d builds so far, want %d; error: %v", step.what, len(builds), len(step.builds), err)
		}
	}
}
