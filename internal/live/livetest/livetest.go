// Package livetest finds and starts real Redis servers for tests.
package livetest

import (
	"os"
	"testing"

	"github.com/lockbench/lockbench/internal/live/node"
	"github.com/lockbench/lockbench/internal/live/proc"
)

// Program returns the server to test against: the one that LOCKBENCH_TEST_SERVER
// names, or else one on PATH. Without one it skips the test, or fails it if CI is true.
func Program(t testing.TB) string {
	t.Helper()
	name := os.Getenv("LOCKBENCH_TEST_SERVER")
	program, err := node.FindProgram(name)
	switch {
	case !proc.Supported:
		t.Skip(proc.ErrUnsupported)
	case err != nil && (name != "" || os.Getenv("CI") == "true"):
		t.Fatal(err)
	case err != nil:
		t.Skip("this test needs redis-server or valkey-server on PATH")
	}
	return program
}

// Start runs an empty server on loopback until the test ends. args are further
// arguments for it.
func Start(t testing.TB, args ...string) *node.Server {
	t.Helper()
	server, err := node.Start(t.Context(), Program(t), args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}
