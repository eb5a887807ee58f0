package testenv

import (
	"os"
	"syscall"
)

// peakMegabytes is the most memory that a finished process held.
func peakMegabytes(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}
