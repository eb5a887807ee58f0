package outdir_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/internal/outdir"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func open(t *testing.T, path string) *outdir.Dir {
	t.Helper()
	dir, err := outdir.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (error: %v), want %q", path, got, err, want)
	}
}

func TestOurFilesAreReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	for _, content := range []string{"first", "second"} {
		if err := open(t, folder).Write("charts/a.svg", text(content)); err != nil {
			t.Fatal(err)
		}
	}
	full := errors.New("the disk is full")
	if err := open(t, folder).Write("charts/a.svg", func(w io.Writer) error { return errors.Join(text("thi")(w), full) }); !errors.Is(err, full) {
		t.Errorf("got the error %v", err)
	}
	wantFile(t, filepath.Join(folder, "charts", "a.svg"), "second")
	if entries, _ := os.ReadDir(filepath.Join(folder, "charts")); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	folder := t.TempDir()
	theirs := filepath.Join(folder, "results.json")
	if err := os.WriteFile(theirs, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, planned := outdir.Open(folder, "results.json")
	for what, err := range map[string]error{
		"planning it":        planned,
		"writing it":         open(t, folder).Write("results.json", text("ours")),
		"naming it":          outdir.WriteFile(theirs, "ours", text("ours")),
		"leaving the folder": open(t, filepath.Join(folder, "inner")).Write("../x", text("ours")),
	} {
		if err == nil {
			t.Errorf("%s gave no error", what)
		}
	}
	wantFile(t, theirs, "mine")
}

func TestSafeNamesAreSafeAndDistinct(t *testing.T) {
	names := rapid.OneOf(rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune(`aA./\_`)), 0, 3, -1))
	rapid.Check(t, func(t *rapid.T) {
		a, b := names.Draw(t, "a"), names.Draw(t, "b")
		safe := outdir.SafeName(a)
		if safe == "" || len(safe) > 60 || strings.Trim(safe, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || a != b && safe == outdir.SafeName(b) {
			t.Fatalf("%q became %q, and %q became %q", a, safe, b, outdir.SafeName(b))
		}
	})
}
