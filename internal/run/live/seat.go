package live

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// seat is an application server's place in a process, from its start to its crash.
type seat struct {
	runner  *runner
	id      workload.ServerID
	link    *wire.Server
	process *process
	number  int
	// ready gets a value once the server can begin, or cannot. hello is set by then.
	ready chan error
	hello execlock.Hello
	// closed is closed once the server has closed its clients.
	closed chan struct{}

	// The rest is guarded by the run's turns.
	entries journal.Entries
	// entrances holds the address in the link for each server that this one has been told of.
	entrances                 map[target]string
	begun, paused, wantsClose bool
	// withheld holds the answers that wait for a pause to end.
	withheld []child.Order
}

// spawn is called in a turn.
func (r *runner) spawn(id workload.ServerID) (*seat, error) {
	s := &seat{runner: r, id: id, link: r.director.Link.Join(id), ready: make(chan error, 1), closed: make(chan struct{})}
	s.entrances = map[target]string{}
	job, err := s.job()
	if err == nil {
		s.process, err = r.hosting.process(r)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for %s: %w", id, err)
	}
	var notices *queue.Queue[child.Notice]
	s.number, notices = s.process.join()
	r.seats, r.servers[id] = append(r.seats, s), s
	r.tasks.Go(func() { s.listen(notices) })
	s.order(child.Order{Job: job})
	return s, nil
}

// job starts the listeners that the job's addresses lead to.
func (s *seat) job() (*child.Job, error) {
	r := s.runner
	job := &child.Job{
		Server: s.id, Strategy: r.job.Strategy, Adapter: r.adapter, OnlyHello: r.onlyHello, Scenario: *r.setup.Scenario, Seed: r.setup.Seed,
		Prefix: r.setup.Prefix, Drift: r.setup.Drift, Direct: r.direct(), Trace: r.job.Trace, Pulse: r.pulse(), Grace: r.tolerance(),
	}
	for id := range workload.NodeID(1 + r.setup.LockNodes()) {
		n := r.describe(id)
		for _, seed := range n.Seeds {
			to := target{node: id}
			if r.deployments[int(id)] != nil {
				to.addr = node.AddrOf(seed)
			}
			addr, err := s.entrance(to)
			if err != nil {
				return nil, err
			}
			n.Addrs = append(n.Addrs, addr)
			if id == workload.StoreNode || r.adapter == "" {
				continue
			}
			url := node.Through(n.URL, addr)
			if r.adapterIsDirect() && to.addr != "" {
				url = node.WithAddr(n.URL, to.addr)
			} else if r.adapterIsDirect() {
				url = n.URL
			}
			job.Target = execlock.Target{URLs: append(job.Target.URLs, url), Topology: string(r.setup.Topology()), Master: n.Master}
		}
		job.Nodes = append(job.Nodes, n)
	}
	return job, nil
}

// describe returns a node as a server is to know it, but for its addresses in the link.
func (r *runner) describe(id workload.NodeID) child.Node {
	if id == workload.StoreNode && r.stockServer != nil {
		return child.Node{URL: r.stockServer.URL, Seeds: []string{r.stockServer.URL}}
	} else if d := r.deployments[int(id)]; d != nil {
		return child.Node{URL: d.URL, Seeds: d.Seeds, Master: d.Master}
	} else if n := r.nodes[int(id)]; n != nil {
		return child.Node{URL: n.URL, Seeds: []string{n.URL}}
	}
	return child.Node{URL: r.database.URL, Seeds: []string{r.database.URL}}
}

func (s *seat) order(o child.Order) {
	o.Seat = s.number
	s.process.orders.Put(o)
}

func (s *seat) listen(notices *queue.Queue[child.Notice]) {
	for n := range notices.All() {
		switch {
		case n.Ready != nil:
			s.hello = *n.Ready
			s.setReady(nil)
		case n.Closed:
			close(s.closed)
		case n.Failure != "" || n.AdapterExit != "" && s.runner.warm != nil: // Another run may have ended a shared adapter.
			s.fail(cmp.Or(n.Failure, n.AdapterExit))
		default:
			s.turn(func() { s.heed(n) })
		}
	}
}

func (s *seat) setReady(err error) {
	select {
	case s.ready <- err:
	default:
	}
}

// turn waits for a run that is about to begin, and skips a server that has been killed.
func (s *seat) turn(do func()) {
	select {
	case <-s.runner.begun:
	case <-s.runner.ctx.Done():
	}
	s.runner.turn(func() {
		if !s.link.Dead {
			do()
		}
	})
}

func (s *seat) fail(reason string) {
	s.setReady(errors.New(reason))
	s.turn(func() { s.runner.abort("%s", reason) })
}

func (s *seat) heed(n child.Notice) {
	r := s.runner
	switch {
	case n.Question != nil:
		answer := child.Order{Answer: &child.Answer{ID: n.Question.ID, Delay: r.director.Plan.Reach(n.Question.Point).Delay}}
		// A signal takes a moment to stop every thread, in which the asker must not go on.
		if s.paused {
			s.withheld = append(s.withheld, answer)
		} else {
			s.order(answer)
		}
	case n.WantsClose:
		s.wantsClose = true
	case n.Finished != 0:
		r.director.Finished(workload.WorkerID{Server: s.id, Number: n.Finished})
	case r.probing || s.id == run.Newcomer:
		r.abort("on a server that was to probe, %s", n.AdapterExit)
	default:
		r.note(n.AdapterExit + "; that counts as a crash of its server")
		r.director.Record(history.Event{Type: history.Info, Op: history.Fault, Detail: &history.Detail{
			Name: fault.Crash.Name, Effect: fault.Crash.Effect, Server: s.id.String(), Note: "crashed: " + r.engine.censor.Replace(n.AdapterExit),
		}})
		r.director.Server(s.id).Crash(fault.Never)
	}
}

// drain returns what the server has recorded since the last call.
func (s *seat) drain() *journal.Entries {
	s.process.journal.Drain(s.number, &s.entries)
	return &s.entries
}

func (s *seat) pause(d time.Duration) {
	s.paused = true
	s.runner.hosting.pause(s, d)
}

func (s *seat) resume() {
	s.runner.hosting.resume(s)
	for _, answer := range s.withheld {
		s.order(answer)
	}
	s.paused, s.withheld = false, nil
}

// kill returns the server's last events. It can add none afterwards.
func (s *seat) kill() []history.Event {
	s.runner.hosting.kill(s)
	defer s.process.journal.Forget(s.number)
	return s.drain().Events
}

// close ends the server once the run is over.
func (s *seat) close() {
	s.runner.hosting.close(s)
	s.process.leave(s.number)
}

// closeWithin asks the server to close its clients, and reports whether it did so in time.
func (s *seat) closeWithin(limit time.Duration) bool {
	s.order(child.Order{Close: true})
	select {
	case <-s.closed:
	case <-s.process.group.Exited():
	case <-time.After(limit):
		return false
	}
	return true
}
