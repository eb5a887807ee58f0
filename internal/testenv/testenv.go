// Package testenv adapts tests and benchmarks to how they are run.
package testenv

import (
	"errors"
	"flag"
	"os"
	"testing"
)

// Seeds returns thorough when LOCKBENCH_THOROUGH is set; quick under -short and
// under the race detector, which makes a simulated run ten times slower; and
// otherwise usual.
func Seeds(thorough, usual, quick int) int {
	switch {
	case os.Getenv("LOCKBENCH_THOROUGH") != "":
		return thorough
	case Race || testing.Short():
		return quick
	}
	return usual
}

// SeedRapid makes rapid's property tests the same on every run, unless
// -rapid.seed is given. Call it in TestMain.
func SeedRapid() {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}
