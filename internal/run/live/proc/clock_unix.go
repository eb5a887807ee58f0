//go:build unix && !darwin

package proc

import "golang.org/x/sys/unix"

// monotonic is the clock behind time.Since.
const monotonic = unix.CLOCK_MONOTONIC
