package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
)

// Each file or folder in faults is a reproduction. They mostly sleep, so they run side by side.
func TestEachFaultStillReproduces(t *testing.T) {
	onThreeNodes := map[string]bool{"redlock-5-blocks-itself.js": true, "redsync-silent-node": true}
	adapters(t, "python-redis-lock", "redlock-5")
	programs := t.TempDir()
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "./faults/...").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	entries, err := os.ReadDir("faults")
	if err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	var runs sync.WaitGroup
	defer runs.Wait()
	for _, entry := range entries {
		name := entry.Name()
		command := map[string][]string{
			"":    {filepath.Join(programs, name)},
			".js": {"node", filepath.Join("faults", name)},
			".py": {".venv/bin/python", filepath.Join("faults", name)},
		}[filepath.Ext(name)]
		if command == nil {
			continue // It belongs to an editor or a tool.
		}
		command = append(command, livetest.Start(t).Client.Options().Addr)
		if onThreeNodes[name] {
			command = append(command, livetest.Start(t).Client.Options().Addr, livetest.Start(t).Client.Options().Addr)
		}
		runs.Go(func() {
			output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
			t.Logf("%s: %s", name, output)
			if err == nil || !strings.Contains(string(output), "FAULT: ") {
				t.Errorf("%s did not show its fault: %v", name, err)
			}
		})
	}
}
