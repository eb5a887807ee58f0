package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lockbench": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(filepath.Join(env.WorkDir, "released"), os.DirFS(filepath.Join("testdata", "released")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "fits": fits},
	})
}

// exits CODE ARGS... runs lockbench, and wants that exit code and no stack trace.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("lockbench", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit code %d, want %s and no stack trace", code, args[0])
	}
}

// fits wants standard output to fit 100 columns and hold no escape codes. A command
// stays on one line, so that it can be copied.
func fits(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if utf8.RuneCountInString(line) > 101 && !strings.HasPrefix(line, "  lockbench ") || strings.Contains(line, "\x1b") {
			ts.Fatalf("a line is too wide or has colour: %q", line)
		}
	}
}
