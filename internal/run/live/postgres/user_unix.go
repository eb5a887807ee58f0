//go:build unix

package postgres

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Unprivileged gives a command a process group of its own, and returns a temporary folder
// that it can write to. PostgreSQL refuses to run as root, so root's command runs as nobody.
func Unprivileged(cmd *exec.Cmd) (tmp string, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() != 0 {
		return filepath.Abs(os.TempDir())
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return "", fmt.Errorf("it cannot run as root: %w", err)
	}
	uid, badUser := strconv.Atoi(nobody.Uid)
	gid, badGroup := strconv.Atoi(nobody.Gid)
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return "/tmp", cmp.Or(badUser, badGroup) // Root's own temporary folder may be closed to others.
}
