package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// buildDir is in the libraries folder. It holds the lockbench programs, and a
// record of the sources that each language was last built from.
const buildDir = "build"

// Check names each tool that the libraries need and that is not on PATH, and says how to get it.
func Check(libraries ...Library) error {
	var missing []error
	for _, language := range languagesOf(libraries) {
		for _, t := range language.tools {
			if _, err := exec.LookPath(t.program); err != nil {
				missing = append(missing, fmt.Errorf("the %s libraries need %s, which is not on PATH: %s", language.Name, t.program, t.howToGet))
			}
		}
	}
	return errors.Join(missing...)
}

// BuildAdapters builds the libraries' adapters, unless they are up to date. dir is
// the libraries folder, and log is told of each step that is run.
func BuildAdapters(ctx context.Context, dir string, log io.Writer, libraries ...Library) error {
	if err := errors.Join(Check(libraries...), os.MkdirAll(filepath.Join(dir, buildDir), 0o777)); err != nil {
		return err
	}
	for _, language := range languagesOf(libraries) {
		if err := language.build(ctx, dir, log); err != nil {
			return err
		}
	}
	return nil
}

// Build builds the adapters, and the lockbench program that Lockbench names.
func Build(ctx context.Context, dir string, log io.Writer, libraries ...Library) error {
	if err := BuildAdapters(ctx, dir, log, libraries...); err != nil {
		return err
	}
	p := program(libraries)
	return run(ctx, dir, []string{"go", "build", "-buildvcs=false", "-o", p.output, p.source})
}

type goProgram struct{ source, output string }

// program picks the plain lockbench where it will do, since the Go libraries take long to compile.
func program(libraries []Library) goProgram {
	if slices.Contains(languagesOf(libraries), Go) {
		return goProgram{"./golang/cmd/lockbench", filepath.Join(buildDir, "lockbench-go")}
	}
	return goProgram{"github.com/lockbench/lockbench/cmd/lockbench", filepath.Join(buildDir, "lockbench")}
}

func languagesOf(libraries []Library) (languages []*Language) {
	for _, l := range libraries {
		if !slices.Contains(languages, l.Language) {
			languages = append(languages, l.Language)
		}
	}
	return languages
}

func (l *Language) build(ctx context.Context, dir string, log io.Writer) error {
	if len(l.steps) == 0 {
		return nil
	}
	record := filepath.Join(dir, buildDir, strings.ToLower(l.Name)+".sum")
	unlock, err := lockedfile.MutexAt(record + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	sum, err := checksum(os.DirFS(dir), l.sources)
	if err != nil {
		return err
	}
	built, _ := os.ReadFile(record) // A record that cannot be read matches no sources.
	if _, err := os.Stat(filepath.Join(dir, l.output)); err == nil && string(built) == sum {
		return nil
	}
	// A build that fails halfway must not pass for the one before it.
	if err := os.RemoveAll(record); err != nil {
		return err
	}
	for _, step := range l.steps {
		_, _ = fmt.Fprintf(log, "Building the %s adapters: %s\n", l.Name, strings.Join(step, " "))
		if err := run(ctx, dir, step); err != nil {
			return err
		}
	}
	return os.WriteFile(record, []byte(sum), 0o666)
}

// checksum covers the name and the content of each file at or under the paths.
func checksum(folder fs.FS, paths []string) (string, error) {
	hash := sha256.New()
	for _, root := range paths {
		if err := fs.WalkDir(folder, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(folder, path)
			_, _ = fmt.Fprintf(hash, "%q %q\n", path, content)
			return err
		}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x\n", hash.Sum(nil)), nil
}

func run(ctx context.Context, dir string, step []string) error {
	cmd := exec.CommandContext(ctx, step[0], step[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(step, " "), err, output)
	}
	return nil
}
