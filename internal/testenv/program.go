package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Build compiles the lockbench command as a user would, and returns its path.
func Build(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	if output, err := exec.Command("go", "build", "-o", dir, "github.com/lockbench/lockbench/cmd/lockbench").CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, "lockbench")
}

// Time runs a command that must exit with code, and returns how long it took
// and the most megabytes that it, or any one of its children, held.
func Time(tb testing.TB, cmd *exec.Cmd, code int) (seconds, peakMB float64) {
	tb.Helper()
	forgetPeak()
	start := time.Now()
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		tb.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
	return time.Since(start).Seconds(), peakMegabytes(cmd.ProcessState)
}
