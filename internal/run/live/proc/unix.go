//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Supported says whether this system can run the live engine.
const Supported = true

// startIn starts cmd in a process group, or in a new one if id is zero.
func startIn(id int, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: id}
	return cmd.Start()
}

// The signals fail only when nobody is left to get them.

func stopGroup(id int) {
	_ = unix.Kill(-id, unix.SIGSTOP)
	_ = unix.Kill(id, unix.SIGCONT)
}

func continueGroup(id int) { _ = unix.Kill(-id, unix.SIGCONT) }

func killGroup(id int) { _ = unix.Kill(-id, unix.SIGKILL) }

// nap may return early.
func nap(d time.Duration) { _, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(int64(d)))) }

// Inherit opens the i-th of the ExtraFiles that this process was started with,
// and keeps it from the processes that this one starts.
func Inherit(i int) *os.File {
	unix.CloseOnExec(3 + i)
	return os.NewFile(uintptr(3+i), "inherited")
}

// Map shares the first size bytes of a file with the other processes that map it.
func Map(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// Unmap undoes Map.
func Unmap(memory []byte) error { return unix.Munmap(memory) }

func machineClock() time.Duration {
	var reading unix.Timespec
	_ = unix.ClockGettime(monotonic, &reading) // It fails only for a clock that does not exist.
	return time.Duration(reading.Nano())
}

// FileLimit returns how many files this process may have open. Go has raised that limit
// as far as it can, and from this call on the processes that this one starts inherit it.
func FileLimit() int {
	limit := syscall.Rlimit{Cur: 1024}
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
	return int(min(limit.Cur, 1<<20))
}
