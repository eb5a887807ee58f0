//go:build !unix

package proc

import (
	"os"
	"os/exec"
	"time"
)

// Supported says whether this system can run the live engine. No group starts
// here, so the rest of this file only lets the program build.
const Supported = false

func startIn(int, *exec.Cmd) error { return ErrUnsupported }
func stopGroup(int)                {}
func continueGroup(int)            {}
func killGroup(int)                {}
func nap(d time.Duration)          { time.Sleep(d) }
func machineClock() time.Duration  { return 0 }

// Inherit returns nil.
func Inherit(int) *os.File { return nil }

// Map returns ErrUnsupported.
func Map(*os.File, int) ([]byte, error) { return nil, ErrUnsupported }

// Unmap returns ErrUnsupported.
func Unmap([]byte) error { return ErrUnsupported }

// FileLimit is never called.
func FileLimit() int { return 0 }
