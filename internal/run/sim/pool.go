package sim

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/text/tail"
)

// Pool is the simulated engine. It runs this program again, once for each core:
// two runs in one process would share the global random source and not replay,
// and a lock that panics or spins must cost one run and not all of them.
type Pool struct {
	program Program
	// idle holds a child for each free slot, or nil where none has started yet.
	idle chan *child
}

// Program says how to run this program so that it calls Serve.
type Program struct {
	Args []string
	// Role tells apart several calls to Serve. It is empty for ServeIfChild.
	Role string
	// Env is added to the environment of each child.
	Env []string
}

// NewPool returns a pool, which starts its processes as they are needed.
func NewPool(program Program) *Pool {
	size := runtime.GOMAXPROCS(0)
	if size > 1 {
		size++ // to fill the gaps while a child waits for its next job
	}
	p := &Pool{program, make(chan *child, size)}
	for range size {
		p.idle <- nil
	}
	return p
}

// Name implements engine.Engine.
func (p *Pool) Name() string { return engine.Sim }

// Slots implements engine.Engine.
func (p *Pool) Slots() int { return cap(p.idle) }

// Run implements engine.Engine.
func (p *Pool) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	c := <-p.idle
	defer func() { p.idle <- c }()
	if c == nil {
		var err error
		if c, err = p.start(); err != nil {
			return engine.Outcome{}, fmt.Errorf("cannot start the simulator: %w", err)
		}
	}
	process := c.cmd.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	var a answer
	err := c.jobs.Encode(job)
	if err == nil {
		err = c.answers.Decode(&a)
	}
	if err != nil || a.Last || ctx.Err() != nil {
		if exit := c.stop(); err != nil {
			a.Outcome = engine.Failure(describeDeath(c.stderr.String(), exit))
		}
		c = nil
	}
	return a.Outcome, ctx.Err()
}

// Close implements engine.Engine. No Run may be under way or follow.
func (p *Pool) Close() error {
	for range cap(p.idle) {
		if c := <-p.idle; c != nil {
			_ = c.stop()
		}
	}
	return nil
}

type child struct {
	cmd     *exec.Cmd
	stdin   io.Closer
	jobs    *gob.Encoder
	answers *gob.Decoder
	stderr  tail.Buffer
}

func (p *Pool) start() (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(self, p.program.Args...)}
	// A run is sequential, and one thread switches goroutines fastest.
	c.cmd.Env = append(os.Environ(), childVariable+"="+p.program.Role, "GOMAXPROCS=1", "GOTRACEBACK=single", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	c.cmd.Env = append(c.cmd.Env, p.program.Env...)
	c.cmd.Stderr = &c.stderr
	stdin, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	out := bufio.NewReader(stdout)
	c.stdin, c.jobs, c.answers = stdin, gob.NewEncoder(stdin), gob.NewDecoder(out)
	for {
		if line, err := out.ReadString('\n'); line == greeting {
			return c, nil
		} else if err != nil {
			exit := c.stop()
			return nil, fmt.Errorf("this program, run again, did not reach lockbench: %s", describeDeath(c.stderr.String(), exit))
		}
	}
}

// stop waits for a child, which exits when its input closes or it has failed.
func (c *child) stop() error {
	_ = c.stdin.Close()
	return c.cmd.Wait()
}
