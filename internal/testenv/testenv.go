// Package testenv sizes the tests that repeat a check on many seeds.
package testenv

import (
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
