package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Virtual time moves on only when every goroutine is idle, and synctest does not count
// a wait for a sync.Mutex as idle. So a lock that holds a mutex across a Redis call
// stops the clock. These two edits to Go's runtime change that. They are unsound only
// for a mutex that is held outside the simulation, and a simulator's process does
// nothing outside it.
var runtimeEdits = []struct{ file, old, new string }{
	{
		"runtime2.go", "var isIdleInSynctest = [len(waitReasonStrings)]bool{",
		"var isIdleInSynctest = [len(waitReasonStrings)]bool{" +
			"waitReasonSyncMutexLock: true, waitReasonSyncRWMutexRLock: true, waitReasonSyncRWMutexLock: true,",
	},
	// A mutex turns fair once a waiter has waited for a millisecond. On the real
	// clock, that would keep a run from replaying.
	{
		"sema.go", "func internal_sync_nanotime() int64 {",
		"func internal_sync_nanotime() int64 { if bubble := getg().bubble; bubble != nil { return bubble.now };",
	},
}

// BuildForMutexes compiles the tests of the package in source again, with the flags
// of this test binary and an edited runtime, and returns the path of the new binary
// in the folder scratch. Go's installation is not changed. The first build compiles
// every dependency again, and Go's build cache keeps the result.
func BuildForMutexes(ctx context.Context, source, scratch string) (string, error) {
	goCommand := func(env []string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = source, append(os.Environ(), env...)
		output, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = errors.New(words.Clip(strings.Join(strings.Fields(string(exit.Stderr)), " "), 300))
		}
		return strings.TrimSpace(string(output)), err
	}
	folders, err := goCommand(nil, "env", "GOROOT", "GOMODCACHE")
	if err != nil {
		return "", err
	}
	root, moduleCache, _ := strings.Cut(folders, "\n")
	if strings.HasPrefix(root, moduleCache) {
		if root, err = aliasOf(root); err != nil {
			return "", err
		}
	}
	overlay, err := writeOverlay(root, scratch)
	if err != nil {
		return "", err
	}
	binary := filepath.Join(scratch, "simulator.exe")
	_, err = goCommand([]string{"GOROOT=" + root}, slices.Concat([]string{"test", "-c", "-vet=off", "-gcflags=all=-dwarf=false", "-overlay", overlay, "-o", binary}, buildFlags())...)
	return binary, err
}

// aliasOf gives a downloaded toolchain a lasting path outside the module cache,
// whose files the go command will not overlay.
func aliasOf(root string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	alias := filepath.Join(cache, "lockbench", filepath.Base(root))
	if err = os.MkdirAll(filepath.Dir(alias), 0o777); err == nil {
		err = os.Symlink(root, alias)
	}
	if errors.Is(err, os.ErrExist) {
		err = nil
	}
	return alias, err
}

// writeOverlay writes the edited files and the list of them, and returns the path of the list.
func writeOverlay(root, scratch string) (string, error) {
	replace := map[string]string{}
	for _, edit := range runtimeEdits {
		original, edited := filepath.Join(root, "src", "runtime", edit.file), filepath.Join(scratch, edit.file)
		text, err := os.ReadFile(original)
		if err != nil {
			return "", err
		} else if bytes.Count(text, []byte(edit.old)) != 1 {
			return "", fmt.Errorf("this release of Go has changed runtime/%s", edit.file)
		}
		if err := os.WriteFile(edited, bytes.Replace(text, []byte(edit.old), []byte(edit.new), 1), 0o600); err != nil {
			return "", err
		}
		replace[original] = edited
	}
	list, err := json.Marshal(struct{ Replace map[string]string }{replace})
	path := filepath.Join(scratch, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, list, 0o600))
}

// buildFlags returns the flags of this binary's build that decide which code is in it.
// It leaves out -race, which would mean compiling everything a third time.
func buildFlags() (flags []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if slices.Contains([]string{"-tags", "-ldflags", "-trimpath"}, setting.Key) {
				flags = append(flags, setting.Key+"="+setting.Value)
			}
		}
	}
	return flags
}
