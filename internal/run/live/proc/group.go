// Package proc is what the live engine needs of the operating system: process
// groups that die with this process, shared memory and a common clock.
package proc

import (
	"errors"
	"os/exec"
	"sync"
	"time"
)

// ErrUnsupported is returned on a system that has no SIGSTOP.
var ErrUnsupported = errors.New("the live engine needs Unix signals, which this system lacks: use --engine sim, or run lockbench under WSL")

// guardScript leads each group. Its input ends when this process does, however
// that happens, and it then kills the group. The kernel sends SIGHUP to a stopped
// group that has lost its parent.
const guardScript = "trap '' HUP; read -r line; kill -s KILL 0"

// Group is a command together with every process that it starts.
type Group struct {
	guard  *exec.Cmd
	exited chan struct{}
	err    error

	mu sync.Mutex
	// killed is set before the guard is reaped, which frees the group's id for reuse.
	killed bool
}

// Start starts cmd in a new group, which the caller must Kill.
func Start(cmd *exec.Cmd) (*Group, error) {
	g := &Group{guard: exec.Command("/bin/sh", "-c", guardScript), exited: make(chan struct{})}
	g.guard.Env = []string{}
	// The Cmd holds the pipe open until Wait.
	if _, err := g.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := startIn(0, g.guard); err != nil {
		return nil, err
	}
	// A descendant may hold the command's output open.
	cmd.WaitDelay = time.Second
	if err := startIn(g.guard.Process.Pid, cmd); err != nil {
		close(g.exited)
		g.Kill()
		return nil, err
	}
	go func() {
		g.err = cmd.Wait()
		close(g.exited)
	}()
	return g, nil
}

// Exited is closed once the command has ended.
func (g *Group) Exited() <-chan struct{} { return g.exited }

// Err says how the command ended. Call it after Exited is closed.
func (g *Group) Err() error { return g.err }

// Pause sends SIGSTOP. The guard stays awake.
func (g *Group) Pause() { g.signal(stopGroup) }

// Resume sends SIGCONT.
func (g *Group) Resume() { g.signal(continueGroup) }

// Kill sends SIGKILL, and returns once the command is dead. It may be repeated.
func (g *Group) Kill() {
	g.signal(func(id int) {
		killGroup(id)
		g.killed = true
		_ = g.guard.Wait()
	})
	<-g.exited
}

func (g *Group) signal(send func(id int)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.killed {
		send(g.guard.Process.Pid)
	}
}
