package outdir

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// manifestName is the file that lists what lockbench has written for a folder.
const manifestName = ".lockbench-files"

// manifest knows the contents that lockbench has given to each file. Each of its
// lines is a SHA-256 hash and a name. The first release wrote names alone.
type manifest struct {
	// file is locked while it is open. It is nil if nothing is to be remembered.
	file   *lockedfile.File
	hashes map[string][]string
}

// open waits until no other process has the manifest open, and reads it.
func (m *manifest) open(path string) (err error) {
	if m.file, err = lockedfile.Edit(path); err != nil {
		return err
	}
	text, err := io.ReadAll(m.file)
	if err != nil {
		return errors.Join(err, m.file.Close())
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 0 {
			name := fields[len(fields)-1]
			m.hashes[name] = append(m.hashes[name], fields[:len(fields)-1]...)
		}
	}
	return nil
}

// add is called before the file gets its new contents. If the program dies in
// between, the manifest knows both the old and the new.
func (m *manifest) add(name, hash string) error {
	if m.hashes[name] = []string{hash}; m.file == nil {
		return nil
	}
	_, err := fmt.Fprintf(m.file, "\n%s  %s\n", hash, name)
	return err
}

// close drops the lines that are out of date, and lets the next process in.
func (m *manifest) close() error {
	if m.file == nil {
		return nil
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m.hashes)) {
		if len(m.hashes[name]) == 0 {
			text.WriteString(name + "\n")
		}
		for _, hash := range m.hashes[name] {
			text.WriteString(hash + "  " + name + "\n")
		}
	}
	_, err := m.file.WriteAt([]byte(text.String()), 0)
	return errors.Join(err, m.file.Truncate(int64(text.Len())), m.file.Close())
}

// hashOf returns "" for a file that cannot be read.
func hashOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}
