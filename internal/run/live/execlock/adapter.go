// Package execlock drives a lock in another language: a process, the adapter,
// that speaks JSON lines on its standard input and output.
package execlock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

const (
	// helloTimeout leaves a JVM time to start on a busy machine.
	helloTimeout = 90 * time.Second
	// exitGrace is how long an adapter that is ending may take to exit.
	exitGrace = time.Second
)

// Target is the Redis set-up that an application server's lock is to use.
type Target struct {
	// URLs are the lock nodes, or else the sentinels or the seeds of a cluster.
	URLs []string
	// Topology is that of the scenario, and Master is what the sentinels call the primary.
	Topology, Master string
}

func (t Target) topology() string { return cmp.Or(t.Topology, "standalone") }

// Adapter is a running adapter. It shares the caller's process group, so that a
// signal to the group pauses or kills both, and whatever the shell started.
type Adapter struct {
	Hello Hello

	censor   censor
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	stdout   io.ReadCloser
	stderr   tail.Buffer
	requests *queue.Queue[request]
	clock    runningClock
	// life ends with the reason why the adapter is of no more use.
	life   context.Context
	end    context.CancelCauseFunc
	reaped chan struct{}

	mu     sync.Mutex
	lastID int64
	// calls holds each request until it is answered, and an acquire until it is refused or released.
	calls map[int64]*call
	// servers counts the servers that have been opened.
	servers int
}

// call is a request that has been sent.
type call struct {
	request
	answer   chan reply
	answered bool
	// An acquire also has these. lose closes the lock's Lost channel.
	renewed func(until time.Time)
	lose    func()
}

// ErrClosed is the Err of an adapter that Close ended.
var ErrClosed = errors.New("the adapter was closed")

// Start runs an adapter and waits for its hello. ctx bounds only that wait. command is a line
// for sh. An adapter that cannot host servers finds its one target in its environment.
func Start(ctx context.Context, command string, target Target) (_ *Adapter, err error) {
	a := &Adapter{
		censor: censor{node.Censor(target.URLs)}, cmd: exec.Command("sh", "-c", command),
		requests: queue.New[request](), reaped: make(chan struct{}), calls: map[int64]*call{},
	}
	a.cmd.Env = append(os.Environ(),
		"LOCKBENCH_REDIS="+strings.Join(target.URLs, ","), "LOCKBENCH_TOPOLOGY="+target.topology(), "LOCKBENCH_MASTER="+target.Master)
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
	go a.write()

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
	defer a.requests.Close()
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
	a.Hello, a.Hello.Name = hello, a.censor.head(hello.Name)
	close(greeted)
	for err == nil {
		var r reply
		if r, err = lines.reply(); err == nil && r.ID != nil {
			err = a.deliver(r)
		} else if err == nil {
			err = a.passOn(r)
		}
	}
	return err
}

func (a *Adapter) deliver(r reply) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch c := a.calls[*r.ID]; {
	case !a.wasSent(*r.ID):
		return fmt.Errorf("no request has the id %d", *r.ID)
	case c == nil && a.Hello.Hosts(): // Its server may have been closed.
	case c == nil || c.answered:
		return fmt.Errorf("request %d has already been answered", *r.ID)
	case c.Op == "acquire" && a.Hello.Kind == strategies.Fenced && r.granted() && (r.Token == nil || *r.Token < 1):
		return errors.New(`a fenced lock must come with a "token" above zero`)
	default:
		if c.answered = true; c.Op != "acquire" {
			delete(a.calls, c.ID)
		}
		c.answer <- r
	}
	return nil
}

func (a *Adapter) wasSent(id int64) bool { return 1 <= id && id <= a.lastID }

// passOn tells a holder that its lock was renewed or lost. It ignores news of a lock
// that is no longer held, since that may have crossed the release.
func (a *Adapter) passOn(r reply) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := *cmp.Or(r.Renewed, r.Lost)
	switch c := a.calls[id]; {
	case !a.wasSent(id):
		return fmt.Errorf(`"renewed" or "lost" must be the id of an acquire, and no request has the id %d`, id)
	case c == nil || c.Op != "acquire":
	case r.Lost != nil:
		c.lose()
	default: // A holder whose server is paused must not hold up the other servers.
		go c.renewed(a.clock.renewedUntil(time.Now(), r.validFor()))
	}
	return nil
}

// send gives a call its id, and queues it for the adapter.
func (a *Adapter) send(c *call) <-chan reply {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastID++
	c.ID, c.answer = a.lastID, make(chan reply, 1)
	a.calls[c.ID] = c
	a.requests.Put(c.request)
	return c.answer
}

// forget drops the calls of a server.
func (a *Adapter) forget(server string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.calls, func(_ int64, c *call) bool { return c.Server == server })
}

// write blocks if the adapter has stopped reading. If it fails, the adapter's exit or
// its missing answer says more than the error would.
func (a *Adapter) write() {
	encoder := json.NewEncoder(a.stdin)
	for r := range a.requests.All() {
		_ = encoder.Encode(r)
	}
}

// Ping returns once the adapter has shown that it is running, or has ended. An adapter
// that cannot host servers has no way to show that, and is not asked.
func (a *Adapter) Ping() {
	if a.Hello.Hosts() {
		select {
		case <-a.send(&call{request: request{Op: "ping"}}):
		case <-a.Done():
		}
	}
}
