package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/results"
)

// The files in testdata/released were written by the first release. Do not edit them.
func TestReleasedResultsLoseNothingWhenReadAndWritten(t *testing.T) {
	for _, name := range []string{"run", "search", "sweep", "replay"} {
		stored, err := os.ReadFile(filepath.Join("testdata", "released", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		r, err := results.Decode(bytes.NewReader(stored))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var (
			written   bytes.Buffer
			want, got any
		)
		for _, err := range []error{r.Write(&written), json.Unmarshal(stored, &want), json.Unmarshal(written.Bytes(), &got)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-stored +written):\n%s", name, diff)
		}
	}
}
