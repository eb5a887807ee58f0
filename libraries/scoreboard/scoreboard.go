// Package scoreboard measures the libraries, stores the results, and renders them in
// docs/libraries.md.
package scoreboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/libraries/catalog"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/workload"
)

// yardstick is the built-in strategy that each benchmark is compared with.
const yardstick = "token-lua"

// Parts names the results that make a library's row: those of three lockbench commands, and a run on each topology.
var Parts = append([]string{"run", "search", "bench"}, topologies...)

var topologies = []string{"sentinel", "cluster"}

// electing is the library that is run on each topology. It is the one that waits for replicas.
const electing = "java-redisson"

// elections are the scenarios that it is run in there.
var elections = []string{"failover", "split-brain"}

// Applies reports whether a library has a part.
func Applies(library, part string) bool {
	return library == electing || !slices.Contains(topologies, part)
}

// commandOf returns the lockbench command that makes a part, and its flags.
func commandOf(part string) (string, []string) {
	if slices.Contains(topologies, part) {
		return "run", []string{"--scenario", strings.Join(elections, ","), "--runs", "2", "--set", "topology=" + part}
	}
	return part, flags[part]
}

// flags are those of each part. A library's own sleeps and timeouts would not follow
// --time-scale, so the scenarios run unscaled, with a TTL of whole seconds that is long beside those sleeps.
var flags = map[string][]string{
	"run":   {"--scenario", strings.Join(fixedScenarios(), ","), "--runs", "3", "--set", "ttl=4s", "--set", "pause=6s", "--set", "stock=20"},
	"bench": {"--strategy", yardstick, "--contention", "1,12", "--runs", "3", "--warmup", "1s", "--duration", "1s"},
}

// fixedScenarios leaves out chaos, where one seed says little, and tutorial, which is a small slow-work.
func fixedScenarios() []string {
	return slices.DeleteFunc(slices.Clone(workload.Builtin), func(name string) bool { return name == "chaos" || name == "tutorial" })
}

// Board is the scoreboard of the repository at Root.
type Board struct{ Root string }

func (b Board) path(library, part string) string {
	return filepath.Join(b.Root, "results", "reference", "libraries", library+"."+part+".json")
}

// Has reports whether a part of a library is stored.
func (b Board) Has(library, part string) bool {
	_, err := os.Stat(b.path(library, part))
	return err == nil
}

// Make runs one part for one library, and stores its results in place of any before.
func (b Board) Make(ctx context.Context, library catalog.Library, part string) error {
	dir := filepath.Join(b.Root, "libraries")
	if err := catalog.Build(ctx, dir, os.Stderr, library); err != nil {
		return err
	}
	// The whole report stays here, for its stories. Results of an earlier run must not pass for this one's.
	out := filepath.Join(dir, "build", "scoreboard", library.Name, part)
	if err := os.RemoveAll(out); err != nil {
		return err
	}
	command, flags := commandOf(part)
	line := slices.Concat(catalog.Lockbench(dir, command, library), flags, []string{"--out", out})
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// A find or an unknown verdict is a result too, so the exit code matters only if there are none.
	exit := cmd.Run()
	r, err := readResults(filepath.Join(out, "results.json"))
	if err != nil {
		return fmt.Errorf("the %s of %s gave no results: %w", part, library.Name, errors.Join(exit, err))
	}
	return b.store(library.Name, part, summarize(library.Name, r))
}

func readResults(path string) (*results.Results, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := results.Decode(file)
	if err == nil && r.Interrupted {
		err = errors.New("it was interrupted")
	}
	return r, err
}

func (b Board) store(library, part string, r record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	path := b.path(library, part)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, append(text, '\n'), 0o666))
}

// load returns an empty record for a part that is not stored.
func (b Board) load(library, part string) (r record, err error) {
	text, err := os.ReadFile(b.path(library, part))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s: %w", b.path(library, part), err)
	}
	return r, nil
}
