//go:build !linux

package testenv

import "os"

// peakMegabytes is known only on Linux.
func peakMegabytes(*os.ProcessState) float64 { return 0 }

func forgetPeak() {}
