package testenv

import (
	"os"
	"runtime/debug"
	"syscall"
)

// peakMegabytes is the most memory that a finished process held.
func peakMegabytes(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// forgetPeak keeps this process's own peak from being inherited by the next child.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
