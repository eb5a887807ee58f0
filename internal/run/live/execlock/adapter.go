// Package execlock drives a lock in another language: a process, the adapter,
// that speaks JSON lines on its standard input and output.
package execlock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
)

const (
	// helloTimeout leaves a JVM time to start on a busy machine.
	helloTimeout = 30 * time.Second
	// exitGrace is how long an adapter that is ending may take to exit.
	exitGrace = time.Second
)

// Config says how to start an adapter.
type Config struct {
	// Command is a line for sh.
	Command string
	// URLs are the lock nodes. They reach the adapter through its environment.
	URLs []string
	// Patience is how long past a request's own wait its answer may come before
	// it counts as missing. Time for which the caller was stopped is left out.
	Patience time.Duration
}

// Adapter is a running adapter. It shares the caller's process group, so that a
// signal to the group pauses or kills both, and whatever the shell started.
type Adapter struct {
	Hello Hello

	patience time.Duration
	censor   censor
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	stdout   io.ReadCloser
	stderr   tail.Buffer
	clock    runningClock
	// life ends with the reason why the adapter is of no more use.
	life   context.Context
	end    context.CancelCauseFunc
	reaped chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan<- reply
	// renewals has an entry for each acquire, until it is refused or released.
	renewals map[int64]func(until time.Time)
	turns    map[holder]chan struct{}
}

// ErrClosed is the Err of an adapter that Close ended.
var ErrClosed = errors.New("the adapter was closed")

// Start runs an adapter and waits for its hello. ctx bounds only that wait.
func Start(ctx context.Context, cfg Config) (_ *Adapter, err error) {
	a := &Adapter{
		patience: cfg.Patience, censor: censor{node.Censor(cfg.URLs)}, cmd: exec.Command("sh", "-c", cfg.Command),
		reaped: make(chan struct{}), pending: map[int64]chan<- reply{},
		renewals: map[int64]func(time.Time){}, turns: map[holder]chan struct{}{},
	}
	a.cmd.Env = append(os.Environ(), "LOCKBENCH_REDIS="+strings.Join(cfg.URLs, ","))
	a.cmd.Stderr, a.cmd.WaitDelay = &a.stderr, exitGrace
	if a.stdin, err = a.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if a.stdout, err = a.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := a.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the adapter: %w", err)
	}
	a.life, a.end = context.WithCancelCause(context.Background())
	a.clock.beat(time.Now())
	go a.clock.run(a.life)
	greeted := make(chan struct{})
	go a.supervise(greeted)

	select {
	case <-greeted:
		return a, nil
	case <-a.Done():
	case <-ctx.Done():
		a.end(context.Cause(ctx))
	case <-time.After(helloTimeout):
		a.end(&ProtocolError{
			Problem: "no hello came within " + words.Duration(helloTimeout) + " (is each line flushed?)",
			Text:    a.censor.tail(a.stderr.String()),
		})
	}
	a.Close()
	return nil, a.Err()
}

// Done is closed once the adapter has exited, broken the protocol or been closed.
func (a *Adapter) Done() <-chan struct{} { return a.life.Done() }

// Err is nil until Done, and then an *ExitError, a *ProtocolError or ErrClosed.
// It holds no password.
func (a *Adapter) Err() error { return context.Cause(a.life) }

// Close ends the adapter's input, which tells it to exit, and kills the shell if
// it does not. Only a signal to the process group reaches the shell's children.
func (a *Adapter) Close() {
	a.end(ErrClosed)
	_ = a.stdin.Close()
	_ = a.stdout.Close()
	<-a.reaped
}

func (a *Adapter) supervise(greeted chan<- struct{}) {
	defer close(a.reaped)
	lines := newLineReader(a.stdout)
	if err := a.read(lines, greeted); !errors.Is(err, io.EOF) {
		a.end(&ProtocolError{Line: lines.number, Text: a.censor.head(lines.scanner.Text()), Problem: err.Error()})
		_ = a.stdin.Close()
	}
	kill := time.AfterFunc(exitGrace, func() { _ = a.cmd.Process.Kill() })
	defer kill.Stop()
	_ = a.cmd.Wait()
	a.end(&ExitError{Status: a.cmd.ProcessState.String(), Stderr: a.censor.tail(a.stderr.String())})
}

func (a *Adapter) read(lines *lineReader, greeted chan<- struct{}) error {
	hello, err := lines.hello()
	if err != nil {
		return err
	}
	a.Hello = Hello{a.censor.head(hello.Name), hello.Kind}
	close(greeted)
	for err == nil {
		var r reply
		if r, err = lines.reply(); err == nil && r.ID != nil {
			err = a.deliver(r)
		} else if err == nil {
			err = a.renew(r)
		}
	}
	return err
}

func (a *Adapter) deliver(r reply) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, waiting := a.pending[*r.ID]
	switch {
	case waiting:
		delete(a.pending, *r.ID)
		answer <- r
		return nil
	case *r.ID < 1 || *r.ID > a.lastID:
		return fmt.Errorf("no request has the id %d", *r.ID)
	}
	return fmt.Errorf("request %d has already been answered", *r.ID)
}

// renew ignores the renewal of a lock that is no longer held, since it may have
// crossed the release.
func (a *Adapter) renew(r reply) error {
	a.mu.Lock()
	renewed, sent := a.renewals[*r.Renewed], 1 <= *r.Renewed && *r.Renewed <= a.lastID
	a.mu.Unlock()
	if !sent {
		return fmt.Errorf(`"renewed" must be the id of an acquire, and no request has the id %d`, *r.Renewed)
	}
	if renewed != nil {
		renewed(a.clock.renewedUntil(time.Now(), r.validFor()))
	}
	return nil
}
