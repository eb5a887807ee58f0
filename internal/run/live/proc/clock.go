package proc

import (
	"context"
	"time"
)

// Now reads the machine's monotonic clock. All processes share its origin, so their
// readings can be compared.
func Now() time.Duration { return clockBase + time.Since(clockStart) }

// time.Since reads the same clock with no system call, but from an origin of this
// process's own. clockBase is the machine's reading at clockStart.
var clockStart, clockBase = calibrate()

// calibrate keeps the quickest of several tries, in which the two clocks were read
// within about a microsecond of each other.
func calibrate() (start time.Time, base time.Duration) {
	quickest := time.Hour
	for range 100 {
		before := time.Now()
		reading := machineClock()
		if took := time.Since(before); took < quickest {
			quickest, start, base = took, before, reading-took/2
		}
	}
	return start, base
}

// Sleep waits for d, or reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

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
