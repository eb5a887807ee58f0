// Package outdir writes files whole or not at all, and never over a file that
// lockbench did not make.
package outdir

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// manifest is the file that lists what lockbench has written in a folder.
const manifest = ".lockbench-files"

// Dir is an output folder. It is safe for concurrent use.
type Dir struct {
	path string

	mu   sync.Mutex
	ours map[string]bool
}

// Open makes the folder if need be, and checks that it can be written and that
// the planned files would replace none of the user's. Call it before long work.
func Open(path string, planned ...string) (*Dir, error) {
	d := &Dir{path: path, ours: map[string]bool{}}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the output folder: %w", err)
	}
	listed, err := os.ReadFile(d.Path(manifest))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for name := range strings.FieldsSeq(string(listed)) {
		d.ours[name] = true
	}
	for _, name := range planned {
		if err := d.refuseForeign(name); err != nil {
			return nil, err
		}
	}
	return d, d.saveManifest()
}

// Path is where a file of the folder is. Names use forward slashes.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, filepath.FromSlash(name)) }

// Has reports whether a file exists.
func (d *Dir) Has(name string) bool {
	_, err := os.Lstat(d.Path(name))
	return err == nil
}

// Write makes a file of the folder. A name built from a user's text must have
// gone through SafeName.
func (d *Dir) Write(name string, write func(io.Writer) error) error {
	if err := d.Claim(name); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.Path(name)), 0o777); err != nil {
		return err
	}
	return replace(d.Path(name), write)
}

// Claim records that files are about to be written, or refuses them all if one
// would replace a file of the user's. Write claims its own file, but many are
// claimed faster together.
func (d *Dir) Claim(names ...string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range names {
		if err := d.refuseForeign(name); err != nil {
			return err
		}
	}
	before := len(d.ours)
	for _, name := range names {
		d.ours[name] = true
	}
	if len(d.ours) == before {
		return nil
	}
	return d.saveManifest()
}

// Prune removes the files that lockbench made directly in a subfolder, but for those to keep.
func (d *Dir) Prune(folder string, keep []string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	stale := maps.Clone(d.ours)
	for _, name := range keep {
		delete(stale, name)
	}
	for name := range stale {
		// The manifest is a file like any other, and a name in it may lead elsewhere.
		if rest, inside := strings.CutPrefix(name, folder); !inside || !filepath.IsLocal(rest) || rest != filepath.Base(rest) {
			continue
		} else if err := os.Remove(d.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		delete(d.ours, name)
	}
	return d.saveManifest()
}

func (d *Dir) refuseForeign(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a name inside the output folder", name)
	} else if d.Has(name) && !d.ours[name] {
		return foreign(d.Path(name))
	}
	return nil
}

func foreign(path string) error {
	return fmt.Errorf("%s exists and lockbench did not make it: move it away, or write somewhere else", path)
}

func (d *Dir) saveManifest() error {
	return replace(d.Path(manifest), func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(slices.Sorted(maps.Keys(d.ours)), "\n")+"\n")
		return err
	})
}

// WriteFile makes a file at a path that the user named. It replaces only an
// empty file, or one that starts with signature.
func WriteFile(path, signature string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !startsWith(path, signature)) {
		return foreign(path)
	}
	return replace(path, write)
}

func startsWith(path, signature string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(signature))))
	return bytes.Equal(head, []byte(signature))
}

// replace writes beside path and then renames, so that a failure leaves the old file.
func replace(path string, write func(io.Writer) error) error {
	draft := filepath.Join(filepath.Dir(path), ".lockbench-"+rand.Text()+".tmp")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer os.Remove(draft)
		buffered := bufio.NewWriterSize(file, 1<<16)
		if err = write(buffered); err == nil {
			err = buffered.Flush()
		}
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// SafeName turns a user's text into part of a file name. Text that had to be
// changed gets a hash, so that different texts keep different names, even where
// file names ignore case.
func SafeName(text string) string {
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(text))
	if safe = safe[:min(len(safe), 48)]; safe == text && text != "" {
		return safe
	}
	hash := fnv.New32a()
	hash.Write([]byte(text))
	return fmt.Sprintf("%s-%08x", safe, hash.Sum32())
}
