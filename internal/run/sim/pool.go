package sim

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"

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

	// rebuild calls Program.Rebuild at most once.
	rebuild func() (string, error)
	mu      sync.Mutex
	// path is the program that children run, or empty for this one.
	path string
	// emptyPools holds the strategies whose clients keep timers or channels in a sync.Pool.
	emptyPools map[string]bool
}

// Program says how to run this program so that it calls Serve.
type Program struct {
	Args []string
	// Env is added to the environment of each child.
	Env []string
	// Advice ends the message about a lock that the simulator cannot run. The default suits the command line.
	Advice string
	// Rebuild, if set, builds this program again so that it can run a lock that holds
	// a mutex across a Redis call, and returns its path. See BuildForMutexes.
	Rebuild func() (path string, err error)
}

// NewPool returns a pool, which starts its processes as they are needed.
func NewPool(program Program) *Pool {
	size := runtime.GOMAXPROCS(0)
	if size > 1 {
		size++ // to fill the gaps while a child waits for its next job
	}
	program.Advice = cmp.Or(program.Advice, "use --engine live")
	p := &Pool{program: program, idle: make(chan *child, size), emptyPools: map[string]bool{}}
	if program.Rebuild != nil {
		p.rebuild = sync.OnceValues(program.Rebuild)
	}
	for range size {
		p.idle <- nil
	}
	return p
}

// Name implements engine.Engine.
func (p *Pool) Name() string { return engine.Sim }

// Slots implements engine.Engine.
func (p *Pool) Slots() int { return cap(p.idle) }

// Run implements engine.Engine. A run that fails in a way that the pool has a
// remedy for is made again.
func (p *Pool) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	for {
		p.mu.Lock()
		path, o := p.path, order{job, p.emptyPools[job.Strategy]}
		p.mu.Unlock()
		a, crossed, err := p.ask(ctx, path, o)
		switch {
		case err != nil || a.Unfit == nil && !crossed:
			return a.Outcome, err
		case crossed && !o.EmptyPools:
			p.mu.Lock()
			p.emptyPools[job.Strategy] = true
			p.mu.Unlock()
		case crossed:
			return p.unfit("the lock keeps a channel or a timer from one run to the next, outside NewLocker"), nil
		case !a.Unfit.Mutex || p.rebuild == nil || path != "":
			return p.unfit(a.Unfit.Reason), nil
		default:
			if path, err = p.rebuild(); err != nil {
				return p.unfit(a.Unfit.Reason + ", and a simulator that allows it could not be built (" + err.Error() + ")"), nil
			}
			p.mu.Lock()
			p.path = path
			p.mu.Unlock()
		}
	}
}

func (p *Pool) unfit(reason string) engine.Outcome {
	return engine.Failure(reason + ": " + p.program.Advice)
}

// ask has a child make one run. crossed is the crossedRuns of a child that died.
func (p *Pool) ask(ctx context.Context, path string, o order) (a answer, crossed bool, err error) {
	c := <-p.idle
	defer func() { p.idle <- c }()
	if c != nil && c.path != path {
		_, c = c.stop(), nil
	}
	if c == nil {
		if c, err = p.start(path); err != nil {
			return a, false, fmt.Errorf("cannot start the simulator: %w", err)
		}
	}
	process := c.cmd.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	if err = c.jobs.Encode(o); err == nil {
		err = c.answers.Decode(&a)
	}
	if err != nil || a.Last || ctx.Err() != nil {
		if exit := c.stop(); err != nil {
			a.Outcome, crossed = engine.Failure(describeDeath(c.stderr.String(), exit)), crossedRuns(c.stderr.String())
		}
		c = nil
	}
	return a, crossed, ctx.Err()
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
	path    string
	cmd     *exec.Cmd
	stdin   io.Closer
	jobs    *gob.Encoder
	answers *gob.Decoder
	stderr  tail.Buffer
}

func (p *Pool) start(path string) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{path: path, cmd: exec.Command(cmp.Or(path, self), p.program.Args...)}
	// A run is sequential, and one thread switches goroutines fastest.
	c.cmd.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=1", "GOTRACEBACK=single", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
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
