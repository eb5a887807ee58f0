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
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// process is one process of an application server, from its start to its crash.
type process struct {
	runner  *runner
	id      workload.ServerID
	link    *wire.Server
	group   *proc.Group
	journal *journal.Reader
	orders  *queue.Queue[child.Order]
	output  tail.Buffer
	// ready gets a value once the server can begin, or cannot. hello is set by then.
	ready chan error
	hello child.Ready

	// The rest is guarded by the run's turns.
	begun, paused, wantsClose bool
	// withheld holds the answers that wait for a pause to end.
	withheld []child.Order
}

// spawn is called in a turn.
func (r *runner) spawn(id workload.ServerID) (*process, error) {
	p := &process{runner: r, id: id, link: r.director.Link.Join(id), orders: queue.New[child.Order](), ready: make(chan error, 1)}
	r.processes = append(r.processes, p)
	job, err := p.job()
	if err == nil {
		p.journal, err = journal.NewReader()
	}
	if err == nil {
		p.orders.Put(child.Order{Job: job})
		err = p.start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for %s: %w", id, err)
	}
	r.servers[id] = p
	return p, nil
}

// job starts the listeners that the job's addresses lead to.
func (p *process) job() (*child.Job, error) {
	r := p.runner
	job := &child.Job{
		Server: p.id, Strategy: r.job.Strategy, Adapter: r.adapter, Scenario: *r.setup.Scenario, Seed: r.setup.Seed,
		Prefix: r.setup.Prefix, Drift: r.setup.Drift, Direct: r.direct(), Trace: r.job.Trace, Pulse: r.pulse(), Grace: r.tolerance(),
	}
	for id, n := range r.nodes {
		addr, err := r.listen(p.link, workload.NodeID(id))
		if err != nil {
			return nil, err
		}
		job.URLs, job.Addrs = append(job.URLs, n.URL), append(job.Addrs, addr)
		if workload.NodeID(id) == workload.StoreNode {
			continue
		} else if r.adapterIsDirect() {
			job.AdapterURLs = append(job.AdapterURLs, n.URL)
		} else {
			job.AdapterURLs = append(job.AdapterURLs, node.Through(n.URL, addr))
		}
	}
	return job, nil
}

func (p *process) start() error {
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
		for order := range p.orders.All() {
			_ = encoder.Encode(order) // listen reports a server that has gone.
		}
	}()
	notices, theirNotices, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirNotices.Close()
	options := &p.runner.engine.options
	cmd := exec.Command(self, options.Args...)
	cmd.Env = slices.Concat(os.Environ(), []string{child.Variable + "=1", "GOTRACEBACK=single"}, options.Env)
	cmd.ExtraFiles = []*os.File{child.OrdersFile: theirOrders, child.NoticesFile: theirNotices, child.JournalFile: p.journal.File}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	if p.group, err = proc.Start(cmd); err != nil {
		_ = notices.Close()
		return err
	}
	p.runner.tasks.Go(func() { p.listen(notices) })
	return nil
}

func (p *process) listen(notices *os.File) {
	defer notices.Close()
	for decoder := gob.NewDecoder(bufio.NewReader(notices)); ; {
		var n child.Notice
		switch err := decoder.Decode(&n); {
		case err != nil:
			p.group.Kill()
			p.fail("the process of " + p.id.String() + " died: " + p.lastWords())
			return
		case n.Ready != nil:
			p.hello = *n.Ready
			p.ready <- nil
		case n.Failure != "":
			p.fail(n.Failure)
		default:
			p.turn(func() { p.heed(n) })
		}
	}
}

// lastWords prefers a panic's first line to the end of its stack.
func (p *process) lastWords() string {
	output := strings.TrimSpace(p.output.String())
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			output = strings.TrimSpace(line)
			break
		}
	}
	if output == "" {
		return fmt.Sprint(p.group.Err())
	}
	return words.Clip(p.runner.engine.censor.Replace(output[strings.LastIndexByte(output, '\n')+1:]), 300)
}

// turn waits for a run that is about to begin, and skips a server that has been killed.
func (p *process) turn(do func()) {
	select {
	case <-p.runner.begun:
	case <-p.runner.ctx.Done():
	}
	p.runner.turn(func() {
		if !p.link.Dead {
			do()
		}
	})
}

func (p *process) fail(reason string) {
	select {
	case p.ready <- errors.New(reason):
	default:
	}
	p.turn(func() { p.runner.abort("%s", reason) })
}

func (p *process) heed(n child.Notice) {
	r := p.runner
	switch {
	case n.Question != nil:
		answer := child.Order{Answer: &child.Answer{ID: n.Question.ID, Delay: r.director.Plan.Reach(n.Question.Point).Delay}}
		// A signal takes a moment to stop every thread, in which the asker must not go on.
		if p.paused {
			p.withheld = append(p.withheld, answer)
		} else {
			p.orders.Put(answer)
		}
	case n.WantsClose:
		p.wantsClose = true
	case n.Finished != 0:
		r.director.Finished(workload.WorkerID{Server: p.id, Number: n.Finished})
	case r.probing || p.id == run.Newcomer:
		r.abort("on a server that was to probe, %s", n.AdapterExit)
	default:
		r.note(n.AdapterExit + "; that counts as a crash of its server")
		r.director.Record(history.Event{Type: history.Info, Op: history.Fault, Detail: &history.Detail{
			Name: fault.Crash.Name, Effect: fault.Crash.Effect, Server: p.id.String(), Note: "crashed: " + r.engine.censor.Replace(n.AdapterExit),
		}})
		r.director.Server(p.id).Crash(fault.Never)
	}
}

func (p *process) resume() {
	p.group.Resume()
	for _, answer := range p.withheld {
		p.orders.Put(answer)
	}
	p.paused, p.withheld = false, nil
}

// closeLimit is how long a strategy's OnClose functions may take.
const closeLimit = time.Second

// close frees what spawn had got, however far it came.
func (p *process) close() {
	if p.wantsClose && !p.link.Dead && !p.paused {
		p.orders.Put(child.Order{Close: true})
		select {
		case <-p.group.Exited():
		case <-time.After(closeLimit):
		}
	}
	if p.group != nil {
		p.group.Kill()
	}
	p.orders.Close()
	if p.journal != nil {
		p.journal.Close()
	}
}
