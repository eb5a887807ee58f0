//go:build !unix

package postgres

import (
	"os/exec"

	"github.com/lockbench/lockbench/internal/run/live/proc"
)

// Unprivileged returns proc.ErrUnsupported.
func Unprivileged(*exec.Cmd) (tmp string, err error) { return "", proc.ErrUnsupported }
