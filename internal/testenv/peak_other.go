//go:build !linux

package testenv

import "os"

// PeakMegabytes is known only on Linux.
func PeakMegabytes(*os.ProcessState) float64 { return 0 }
