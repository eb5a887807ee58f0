package proc

import (
	"time"
	_ "unsafe" // for go:linkname
)

// The runtime keeps this name for outside use: see go.dev/issue/67401.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// Now reads the machine's monotonic clock. It is the clock behind time.Since,
// but with an origin that all processes share, so their readings compare exactly.
func Now() time.Duration { return time.Duration(nanotime()) }

// SleepUntil waits until Now reaches t, or reports false if stop closes first.
// Go's timers can be a millisecond late, which is more than a LAN's round trip,
// so the end of the wait is left to the kernel.
func SleepUntil(t time.Duration, stop <-chan struct{}) bool {
	if coarse := t - Now() - 2*time.Millisecond; coarse > 0 {
		select {
		case <-time.After(coarse):
		case <-stop:
			return false
		}
	}
	for left := t - Now(); left > 0; left = t - Now() {
		nap(left)
	}
	return true
}
