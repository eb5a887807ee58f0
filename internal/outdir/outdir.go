// Package outdir writes files whole or not at all, and never over one of the
// user's: a file that lockbench did not make, that was edited since, or that the
// command has read.
package outdir

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// earlierFolder receives the files that the first release wrote, in place of
// their being replaced. Its manifest cannot say whether they were edited.
const earlierFolder = "earlier"

// Dir is an output folder, which other lockbench processes wait for until it is
// closed. It is safe for concurrent use.
type Dir struct {
	path   string
	inputs []string

	mu       sync.Mutex
	manifest manifest
	written  map[string]bool
	notes    []string
}

// Open makes the folder if need be. inputs are the paths of the files that the
// command has read. An empty path gives a Dir that remembers no earlier files.
func Open(path string, inputs ...string) (*Dir, error) {
	d := &Dir{path: path, inputs: inputs, manifest: manifest{hashes: map[string][]string{}}, written: map[string]bool{}}
	if path == "" {
		return d, nil
	} else if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the output folder: %w", err)
	}
	return d, d.manifest.open(d.Path(manifestName))
}

// Close lets other processes use the folder.
func (d *Dir) Close() error { return d.manifest.close() }

// Path is where a file of the folder is. Names use forward slashes.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, filepath.FromSlash(name)) }

// Notes tells the user of each file that was kept from being replaced.
func (d *Dir) Notes() []string { return slices.Compact(slices.Sorted(slices.Values(d.notes))) }

// name is what the manifest calls the file at path, which may be outside the folder.
func (d *Dir) name(path string) string {
	folder, _ := filepath.Abs(d.path)
	path, _ = filepath.Abs(path)
	if name, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(name) && !strings.ContainsFunc(name, unicode.IsSpace) {
		return filepath.ToSlash(name)
	}
	return "elsewhere:" + SafeName(path)
}

// standing is what may be done with a path. Unless it is free, ours or unverified,
// the file is the user's, and the value says why.
type standing string

const (
	free       standing = "is missing or empty"
	ours       standing = "is as lockbench wrote it"
	unverified standing = "was written by the first release"
	input      standing = "is an input of this command"
	edited     standing = "was edited after lockbench wrote it"
	foreign    standing = "exists and lockbench did not make it"
	// A scenario is saved so that it can be edited and run, so an unverified one stays where it is.
	perhapsEdited standing = "may have been edited after lockbench wrote it"
)

func (s standing) theirs() bool { return s != free && s != ours && s != unverified }

func (d *Dir) standing(path string) standing {
	info, err := os.Lstat(path)
	hashes, listed := d.manifest.hashes[d.name(path)]
	switch {
	case err != nil || info.Mode().IsRegular() && info.Size() == 0:
		return free
	case slices.ContainsFunc(d.inputs, func(input string) bool { return SameFile(input, path) }):
		return input
	case !listed || !info.Mode().IsRegular():
		return foreign
	case len(hashes) == 0 && filepath.Ext(path) == ".yaml":
		return perhapsEdited
	case len(hashes) == 0:
		return unverified
	case slices.Contains(hashes, hashOf(path)):
		return ours
	}
	return edited
}

// SameFile reports whether two paths lead to one file or folder that exists.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Check finds out, before long work, whether a file could be written at path. It
// lets an input pass, since Write would put the new file beside it.
func (d *Dir) Check(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.standing(path); s.theirs() && s != input {
		return fmt.Errorf("%s %s: move it away, or write somewhere else", path, s)
	}
	draft, err := writeDraft(path, func(io.Writer) error { return nil })
	if err != nil {
		return err
	}
	return os.Remove(draft)
}

// Write makes a file of the folder, as WriteFile does. A name built from a
// user's text must have gone through SafeName.
func (d *Dir) Write(name string, write func(io.Writer) error) (path string, err error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not a name inside the output folder", name)
	} else if err := os.MkdirAll(filepath.Dir(d.Path(name)), 0o777); err != nil {
		return "", err
	}
	return d.WriteFile(d.Path(name), write)
}

// WriteFile makes a file at a path, and returns where it went: if the path is
// the user's, to the first of NAME-2.EXT, NAME-3.EXT and so on that is not.
func (d *Dir) WriteFile(wanted string, write func(io.Writer) error) (path string, err error) {
	draft, err := writeDraft(wanted, write)
	if err != nil {
		return "", err
	}
	defer os.Remove(draft)
	hash := hashOf(draft)

	d.mu.Lock()
	defer d.mu.Unlock()
	path = firstNumbered(wanted, func(path string) bool { return !d.written[d.name(path)] && !d.standing(path).theirs() })
	if s := d.standing(wanted); s.theirs() {
		d.notes = append(d.notes, fmt.Sprintf("%s %s, so the new file is %s.", wanted, s, path))
	}
	if d.standing(path) == unverified {
		err = d.setAside(d.name(path))
	}
	if err == nil {
		err = d.manifest.add(d.name(path), hash)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return "", cannotWrite(path, err)
	}
	d.written[d.name(path)] = true
	return path, nil
}

func firstNumbered(wanted string, fits func(path string) bool) string {
	path, extension := wanted, filepath.Ext(wanted)
	for n := 2; !fits(path); n++ {
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
	return path
}

func (d *Dir) setAside(name string) error {
	to := firstNumbered(d.Path(earlierFolder+"/"+name), func(path string) bool { return d.standing(path) == free })
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	d.notes = append(d.notes, fmt.Sprintf("Moved the files of an older lockbench to %s, in case you have edited them.", d.Path(earlierFolder)))
	return os.Rename(d.Path(name), to)
}

// Prune removes lockbench's own files for whose names stale is true, unless they
// have been written since Open.
func (d *Dir) Prune(stale func(name string) bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name := range d.manifest.hashes {
		// The manifest is a file like any other, and a name in it may lead elsewhere.
		if d.written[name] || !stale(name) || d.name(d.Path(name)) != name {
			continue
		}
		var err error
		switch s := d.standing(d.Path(name)); {
		case s.theirs():
			continue
		case s == ours:
			err = os.Remove(d.Path(name))
		case s == unverified:
			err = d.setAside(name)
		}
		if err != nil {
			return err
		}
		delete(d.manifest.hashes, name)
	}
	return nil
}
