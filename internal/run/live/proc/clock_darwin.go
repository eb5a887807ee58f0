package proc

import "golang.org/x/sys/unix"

// monotonic is the clock behind time.Since.
const monotonic = unix.CLOCK_UPTIME_RAW
