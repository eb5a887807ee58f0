package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/judge"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

// runner makes one attempt at a job. It is the director.Stage.
type runner struct {
	engine  *Engine
	job     *engine.Job
	setup   *run.Setup
	adapter string
	limit   time.Duration
	hosting hosting
	// warm is set if the run shares a process and nodes with other runs.
	warm *Warm
	// onlyHello says that the run is made only to hear an adapter's hello.
	onlyHello bool
	// faulty says that faults strike the wire or the nodes.
	faulty bool
	// ctx ends when the history is complete.
	ctx context.Context
	end context.CancelFunc
	// sockets ends a little later, once the servers have closed their clients.
	sockets      context.Context
	closeSockets context.CancelFunc
	// begun is closed when the clock starts.
	begun chan struct{}
	// Each workload.NodeID is in nodes or in deployments, or else it is the database.
	nodes       map[int]*node.Node
	deployments map[int]*node.Deployment
	database    *postgres.Server
	// stockServer is the primary that serves as the store, if that is a deployment of the user's.
	stockServer *node.Server
	tasks       sync.WaitGroup

	// mu is held for each turn, and guards the rest.
	mu       sync.Mutex
	director *director.Director
	// origin is the proc.Now at which the clock started, or zero before that. now is the time of the current turn.
	origin, now time.Duration
	// servers holds the latest seat of each server, and seats all of them.
	servers map[workload.ServerID]*seat
	seats   []*seat
	// down holds the servers that a failover keeps from their clients.
	down    map[target]bool
	notes   []string
	probing bool
	// stall is the longest that the machine held up a part of the run.
	stall time.Duration
	// slowElection is the length of an election that failed, or outlasted the slow work which it was to strike.
	slowElection time.Duration
}

// newRunner gives the attempt keys of its own.
func newRunner(e *Engine, job *engine.Job, setup *run.Setup) *runner {
	setup.Prefix = e.prefix + strconv.FormatInt(e.runs.Add(1), 10) + ":"
	faulty := job.Trace || slices.ContainsFunc(setup.Scenario.Faults, func(f workload.Fault) bool {
		step, _ := f.Place()
		return step.OnWire() || fault.Named(string(f.Do)).Strike.Victim().InNetwork()
	})
	r := &runner{
		engine: e, job: job, setup: setup, adapter: e.adapters[job.Strategy].command(), faulty: faulty, hosting: ownProcesses{},
		begun: make(chan struct{}), servers: map[workload.ServerID]*seat{}, down: map[target]bool{},
	}
	r.director = director.New(setup, r)
	return r
}

// direct reports that nothing is to be done to traffic, so that a Go client can bypass the link.
func (r *runner) direct() bool { return !r.faulty && r.warm == nil && r.engine.options.Delay == 0 }

// adapterIsDirect reports the same of an adapter. Only the link can count its round
// trips, so it bypasses the link only in a benchmark.
func (r *runner) adapterIsDirect() bool {
	return r.direct() && r.limit > 0
}

func (r *runner) make(ctx context.Context) (outcome engine.Outcome, err error) {
	r.ctx, r.end = context.WithCancel(ctx)
	r.sockets, r.closeSockets = context.WithCancel(ctx)
	defer func() { err = errors.Join(err, r.release(context.WithoutCancel(ctx))) }()
	if err := r.takeNodes(); err != nil {
		return outcome, err
	}
	if reason, err := r.lacksCommands(); reason != "" || err != nil {
		return notApplicable(reason), err
	}
	if err := r.director.Seed(r.ctx); err != nil {
		return outcome, fmt.Errorf("cannot put the stock in the store: %w", err)
	}
	if err := r.prepareServers(); err != nil {
		return engine.Failure(r.engine.censor.Replace(err.Error())), nil
	}
	if r.onlyHello {
		return outcome, nil
	}
	r.play()
	if ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	return r.judge(), nil
}

// prepareServers starts the processes before the clock, so that the workers are
// rivals from the start and the newcomer loses none of its time.
func (r *runner) prepareServers() error {
	done, err := r.hosting.admit(r)
	if err != nil {
		return err
	}
	defer done()
	var spawned []*seat
	r.turn(func() {
		_, err = r.spawn(run.Newcomer)
		for id := workload.ServerID(1); err == nil && int(id) <= int(r.setup.Scenario.Servers); id++ {
			_, err = r.spawn(id)
		}
		spawned = r.seats
	})
	if err = cmp.Or(err, r.ctx.Err()); err != nil {
		return err
	}
	limit := time.After(4 * time.Minute) // This is longer than an adapter gets for its hello and its client.
	for _, s := range spawned {
		select {
		case err := <-s.ready:
			if err != nil {
				return err
			}
		case <-limit:
			return errors.New("this program, run again, did not reach lockbench: call it early in main")
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
	return nil
}

// play returns once the history is complete, or the run is interrupted.
func (r *runner) play() {
	r.mu.Lock()
	r.origin = proc.Now()
	if r.job.Trace {
		r.director.Plan.Trace()
	}
	r.director.Begin()
	if r.limit > 0 {
		r.After(r.limit, r.director.Halt)
	}
	r.mu.Unlock()
	close(r.begun)
	r.hosting.watch(r)
	r.stopServers()
}

func (r *runner) judge() engine.Outcome {
	h := r.director.History
	if r.adapter != "" {
		execlock.DateGrants(h, time.Duration(r.setup.Scenario.TTL)-r.setup.Drift)
		if r.adapterIsDirect() {
			r.note("round trips leave out those of the adapter, which talks to Redis directly")
		}
	}
	outcome := judge.Judge(r.job, h, r.director.Plan.Placements())
	outcome.Notes = r.notes
	return outcome
}

// misaimed reports a run that has tested nothing, because a fault struck the wrong command.
func (r *runner) misaimed(outcome engine.Outcome) bool {
	return r.director.Plan.Misaimed() && len(outcome.Report.Broken()) == 0
}

func (r *runner) note(text string) {
	if text = r.engine.censor.Replace(text); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// stopServers waits for the turn that is under way. No other follows.
func (r *runner) stopServers() {
	r.mu.Lock()
	r.end()
	seats := r.seats
	r.seats = nil
	r.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range seats {
		closing.Go(s.close)
	}
	closing.Wait()
	r.closeSockets()
	r.tasks.Wait()
}

// release removes the keys only once nobody is left to write them.
func (r *runner) release(ctx context.Context) error {
	r.stopServers()
	r.hosting.leave()
	return r.releaseNodes(ctx)
}
