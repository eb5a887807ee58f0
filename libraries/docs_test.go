package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/manual"
	"github.com/lockbench/lockbench/libraries/catalog"
)

// The scoreboard's commands rewrite the checkout, and have tests of their own.
func TestTheManualsCommandsWithAdaptersRun(t *testing.T) {
	t.Parallel()
	livetest.Program(t)
	adapters(t, "java-redisson", "redlock-4", "redis-py")
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	standIn, _ := catalog.Find("redis-py")
	if err := catalog.Build(t.Context(), ".", os.Stderr, standIn...); err != nil {
		t.Fatal(err)
	}
	path := "PATH=" + filepath.Join(root, "libraries", "build") + string(os.PathListSeparator) + os.Getenv("PATH")
	var runs sync.WaitGroup
	defer runs.Wait()
	for _, text := range manual.Pages(t, root) {
		runs.Go(func() {
			for _, command := range manual.Commands(text) {
				if !command.NeedsAdapter() || command.Has("scoreboard") {
					continue
				}
				short := strings.Replace(string(command.Shortened()), "java -jar adapter.jar", standIn[0].Command("libraries"), 1)
				if short != string(command) {
					short += " --out ''"
				}
				manual.Command(short).Run(t, root, path)
			}
		})
	}
}
