package live

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live/app"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/proxy"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// life is one process of an application server, from its start to its crash.
type life struct {
	run     *run
	id      workload.ServerID
	group   *proc.Group
	journal *journal.Reader
	orders  *queue.Queue[app.Order]
	proxies map[workload.NodeID]*proxy.Proxy
	output  tail.Buffer
	// ready gets a value once the server can begin, or cannot. hello is set by then.
	ready chan error
	hello app.Ready

	// The rest is guarded by the run's turns.
	begun, paused, dead bool
	// resumes is the proc.Now at which the latest pause ends.
	resumes time.Duration
	// withheld holds the answers that wait for that.
	withheld []app.Order
	// calls is set if the lock is an adapter's.
	calls *callTracker
}

func (r *run) spawn(id workload.ServerID) (*life, error) {
	l := &life{run: r, id: id, orders: queue.New[app.Order](), proxies: map[workload.NodeID]*proxy.Proxy{}, ready: make(chan error, 1)}
	if r.adapter != "" {
		l.calls = newCallTracker(r.setup, id)
	}
	r.lives = append(r.lives, l)
	job, err := l.job()
	if err == nil {
		l.journal, err = journal.NewReader()
	}
	if err == nil {
		l.orders.Put(app.Order{Job: job})
		err = l.start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for %s: %w", id, err)
	}
	r.servers[id] = l
	return l, nil
}

// job starts the proxies that the job's URLs lead to.
func (l *life) job() (*app.Job, error) {
	r := l.run
	job := &app.Job{
		Server: l.id, Strategy: r.job.Strategy, Adapter: r.adapter, Scenario: *r.setup.Scenario, Seed: r.setup.Seed,
		Prefix: r.setup.Prefix, Drift: r.setup.Drift, Faulty: r.faulty, Trace: r.job.Trace, Pulse: r.pulse(),
	}
	for i, n := range r.nodes {
		id, url := workload.NodeID(i), n.URL
		if r.proxied(id) {
			p, err := proxy.Start(id, n, link{l, id})
			if err != nil {
				return nil, err
			}
			l.proxies[id], url = p, node.Through(url, p.Addr())
		}
		job.URLs = append(job.URLs, url)
	}
	return job, nil
}

func (l *life) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	go func() {
		defer orders.Close()
		encoder := gob.NewEncoder(orders)
		for order := range l.orders.All() {
			_ = encoder.Encode(order) // listen reports a server that has gone.
		}
	}()
	notices, theirNotices, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirNotices.Close()
	options := &l.run.engine.options
	cmd := exec.Command(self, options.Args...)
	cmd.Env = slices.Concat(os.Environ(), []string{app.Variable + "=1", "GOTRACEBACK=single"}, options.Env)
	cmd.ExtraFiles = []*os.File{app.OrdersFile: theirOrders, app.NoticesFile: theirNotices, app.JournalFile: l.journal.File}
	cmd.Stdout, cmd.Stderr = &l.output, &l.output
	if l.group, err = proc.Start(cmd); err != nil {
		_ = notices.Close()
		return err
	}
	l.run.tasks.Go(func() { l.listen(notices) })
	return nil
}

func (l *life) listen(notices *os.File) {
	defer notices.Close()
	for decoder := gob.NewDecoder(bufio.NewReader(notices)); ; {
		var n app.Notice
		switch err := decoder.Decode(&n); {
		case err != nil:
			l.group.Kill()
			l.fail("the process of " + l.id.String() + " died: " + l.lastWords())
			return
		case n.Ready != nil:
			l.hello = *n.Ready
			l.ready <- nil
		case n.Failure != "":
			l.fail(n.Failure)
		default:
			l.turn(func() { l.heed(n) })
		}
	}
}

// lastWords prefers a panic's first line to the end of its stack.
func (l *life) lastWords() string {
	output := strings.TrimSpace(l.output.String())
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			output = strings.TrimSpace(line)
			break
		}
	}
	if output == "" {
		return fmt.Sprint(l.group.Err())
	}
	return words.Clip(l.run.engine.censor.Replace(output[strings.LastIndexByte(output, '\n')+1:]), 300)
}

// turn waits for a run that is about to begin, and skips a server that has been killed.
func (l *life) turn(do func()) {
	select {
	case <-l.run.begun:
	case <-l.run.ctx.Done():
	}
	l.run.turn(func() {
		if !l.dead {
			do()
		}
	})
}

func (l *life) fail(reason string) {
	select {
	case l.ready <- errors.New(reason):
	default:
	}
	l.turn(func() { l.run.abort("%s", reason) })
}

func (l *life) heed(n app.Notice) {
	r := l.run
	switch {
	case n.Question != nil:
		answer := app.Order{Answer: &app.Answer{ID: n.Question.ID, Effect: r.director.Plan.Reach(n.Question.Point)}}
		// A signal takes a moment to stop every thread, in which the asker must not go on.
		if l.paused {
			l.withheld = append(l.withheld, answer)
		} else {
			l.orders.Put(answer)
		}
	case n.Finished != 0:
		r.director.Finished(workload.WorkerID{Server: l.id, Number: n.Finished})
	case l.id == workload.ProbeServer:
		r.abort("on the newcomer's server, %s", n.AdapterExit)
	default:
		r.note(n.AdapterExit + "; that counts as a crash of its server")
		r.director.Record(history.Event{Type: history.Info, Op: history.Fault, Detail: &history.Detail{
			Name: string(workload.Crash), Server: l.id.String(), Note: "crashed: " + r.engine.censor.Replace(n.AdapterExit),
		}})
		r.director.Crash(l.id, -1)
	}
}

func (l *life) resume() {
	l.group.Resume()
	for _, answer := range l.withheld {
		l.orders.Put(answer)
	}
	l.paused, l.withheld = false, nil
}

// close frees what spawn had got, however far it came.
func (l *life) close() {
	if l.group != nil {
		l.group.Kill()
	}
	l.orders.Close()
	for _, p := range l.proxies {
		p.Close()
	}
	if l.journal != nil {
		l.journal.Close()
	}
}
