// Package testenv sizes the tests that repeat a check on many seeds.
package testenv

import "testing"

// Seeds returns full, or quick under -short and under the race detector, which
// makes a simulated run about ten times slower.
func Seeds(full, quick int) int {
	if Race || testing.Short() {
		return quick
	}
	return full
}
