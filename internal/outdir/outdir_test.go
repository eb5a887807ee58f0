package outdir_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/internal/outdir"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

// use opens a folder for the length of one command.
func use(t *testing.T, folder string, command func(*outdir.Dir), inputs ...string) {
	t.Helper()
	dir, err := outdir.Open(folder, inputs...)
	if err != nil {
		t.Error(err)
		return
	}
	command(dir)
	if err := dir.Close(); err != nil {
		t.Error(err)
	}
}

// save writes files, each with the same content, and prunes the folder's other charts.
func save(t *testing.T, content string, names ...string) func(*outdir.Dir) {
	return func(dir *outdir.Dir) {
		for _, name := range names {
			if _, err := dir.Write(name, text(content)); err != nil {
				t.Error(err)
			}
		}
		if err := dir.Prune(func(name string) bool { return strings.HasPrefix(name, "charts/") }); err != nil {
			t.Error(err)
		}
	}
}

type files = map[string]string

func put(t *testing.T, folder string, contents files) {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// wantFiles compares all that is in a folder, apart from the manifest.
func wantFiles(t *testing.T, folder string, want files) {
	t.Helper()
	got := files{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".lockbench-files" {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		got[name] = string(content)
		return err
	})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, and the files (-want +got):\n%s", err, diff)
	}
}

func TestOurFilesAreReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	use(t, folder, save(t, "first", "charts/a.svg", "charts/a.pdf", "a.yaml"))
	use(t, folder, save(t, "second", "charts/a.svg"))
	use(t, folder, func(dir *outdir.Dir) {
		full := errors.New("the disk is full")
		if _, err := dir.Write("charts/a.svg", func(w io.Writer) error { return errors.Join(text("thi")(w), full) }); !errors.Is(err, full) {
			t.Errorf("got the error %v", err)
		}
		if _, err := dir.Write("../x", text("ours")); err == nil {
			t.Error("a name led out of the folder")
		}
	})
	wantFiles(t, folder, files{"charts/a.svg": "second", "a.yaml": "first"})
}

func TestTheUsersFilesStayAndOursGoBesideThem(t *testing.T) {
	folder := t.TempDir()
	use(t, folder, save(t, "first", "edited.yaml", "input.json", "charts/edited.svg"))
	put(t, folder, files{"edited.yaml": "mine", "charts/edited.svg": "mine", "foreign.html": "mine"})
	input := filepath.Join(folder, "charts", "..", "input.json")
	use(t, folder, func(dir *outdir.Dir) {
		for name, refused := range map[string]bool{"edited.yaml": true, "foreign.html": true, "charts": true, "no/folder": true, "input.json": false, "new": false} {
			if err := dir.Check(dir.Path(name)); (err != nil) != refused {
				t.Errorf("the check of %s gave %v", name, err)
			}
		}
	}, input)
	for _, content := range []string{"second", "third"} {
		use(t, folder, save(t, content, "edited.yaml", "input.json", "foreign.html"), input)
	}
	wantFiles(t, folder, files{
		"edited.yaml": "mine", "foreign.html": "mine", "charts/edited.svg": "mine", "input.json": "first",
		"edited-2.yaml": "third", "foreign-2.html": "third", "input-2.json": "third",
	})
}

func TestAFileElsewhereIsRememberedToo(t *testing.T) {
	elsewhere, folder := t.TempDir(), t.TempDir()
	write := func(content string) {
		use(t, folder, func(dir *outdir.Dir) {
			if _, err := dir.WriteFile(filepath.Join(elsewhere, "my run.jsonl"), text(content)); err != nil {
				t.Error(err)
			}
		})
	}
	write("first")
	write("second")
	wantFiles(t, elsewhere, files{"my run.jsonl": "second"})
	put(t, elsewhere, files{"my run.jsonl": "mine"})
	write("third")
	wantFiles(t, elsewhere, files{"my run.jsonl": "mine", "my run-2.jsonl": "third"})
}

func TestNothingIsLostFromAFolderWithNoHashes(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, files{
		".lockbench-files": "a.yaml\ncharts/a.pdf\ncharts/../keep.txt\nreplay.json\nresults.json\n",
		"a.yaml":           "old", "charts/a.pdf": "old", "keep.txt": "old", "replay.json": "old", "results.json": "old",
	})
	use(t, folder, save(t, "first", "a.yaml", "results.json"))
	use(t, folder, save(t, "second", "replay.json", "results.json"))
	wantFiles(t, folder, files{
		"a.yaml": "old", "keep.txt": "old", "earlier/charts/a.pdf": "old", "earlier/replay.json": "old", "earlier/results.json": "old",
		"a-2.yaml": "first", "replay.json": "second", "results.json": "second",
	})
}

func TestCommandsTakeTurnsAtAFolder(t *testing.T) {
	folder := t.TempDir()
	var all sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		all.Go(func() { use(t, folder, save(t, name, "results.json", "charts/"+name+".svg", "index.html")) })
	}
	all.Wait()
	last, err := os.ReadFile(filepath.Join(folder, "results.json"))
	if err != nil {
		t.Fatal(err)
	}
	wantFiles(t, folder, files{"results.json": string(last), "index.html": string(last), "charts/" + string(last) + ".svg": string(last)})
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
