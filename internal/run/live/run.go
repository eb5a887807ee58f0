package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

// run is one attempt at a job. It is the director.Stage.
type run struct {
	engine  *Engine
	job     *engine.Job
	setup   *workload.Setup
	adapter string
	limit   time.Duration
	// faulty says that faults strike the wire or the nodes.
	faulty bool
	// ctx ends when the history is complete.
	ctx context.Context
	end context.CancelFunc
	// begun is closed when the clock starts.
	begun chan struct{}
	// nodes is indexed by workload.NodeID.
	nodes []*node.Node
	tasks sync.WaitGroup

	// mu is held for each turn, and guards the rest.
	mu       sync.Mutex
	director *director.Director
	// origin is a proc.Now. now is the time of the current turn.
	origin, now time.Duration
	// servers holds the latest life of each server, and lives all of them.
	servers map[workload.ServerID]*life
	lives   []*life
	batch   history.History
	notes   []string
	// stall is the longest that the machine held up a part of the run.
	stall time.Duration
}

func newRun(e *Engine, job *engine.Job, setup *workload.Setup, adapter string, limit time.Duration) *run {
	faulty := job.Trace || slices.ContainsFunc(setup.Scenario.Faults, func(f workload.Fault) bool {
		step, _ := f.Place()
		return step.OnWire() || f.Do.Victim() >= workload.OnCommand
	})
	return &run{
		engine: e, job: job, setup: setup, adapter: adapter, limit: limit, faulty: faulty,
		begun: make(chan struct{}), servers: map[workload.ServerID]*life{},
	}
}

func (r *run) make(ctx context.Context) (outcome engine.Outcome, err error) {
	r.ctx, r.end = context.WithCancel(ctx)
	defer func() { err = errors.Join(err, r.release(context.WithoutCancel(ctx))) }()
	if err := r.takeNodes(); err != nil {
		return outcome, err
	}
	if reason, err := r.lacksCommands(); reason != "" || err != nil {
		return notApplicable(reason), err
	}
	if err := r.stock(); err != nil {
		return outcome, fmt.Errorf("cannot put the stock in the store: %w", err)
	}
	if err := r.prepareServers(); err != nil {
		return engine.Failure(r.engine.censor.Replace(err.Error())), nil
	}
	r.play()
	if ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	return r.judge(), nil
}

// prepareServers starts the processes before the clock, so that the workers are
// rivals from the start and the newcomer loses none of its time.
func (r *run) prepareServers() error {
	ids := []workload.ServerID{workload.ProbeServer}
	for id := range int(r.setup.Scenario.Servers) {
		ids = append(ids, workload.ServerID(id+1))
	}
	for _, id := range ids {
		if _, err := r.spawn(id); err != nil {
			return err
		}
	}
	limit := time.After(time.Minute) // This is longer than an adapter gets for its hello.
	for _, l := range r.lives {
		select {
		case err := <-l.ready:
			if err != nil {
				return err
			}
		case <-limit:
			return errors.New("this program, run again, did not reach lockbench: call it early in main")
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
	if hello := r.lives[0].hello; r.adapter != "" {
		r.setup.Strategy.Kind = hello.Kind
		r.engine.mu.Lock()
		defer r.engine.mu.Unlock()
		r.engine.hellos[r.job.Strategy] = hello
	}
	return nil
}

// play returns once the history is complete, or the run is interrupted.
func (r *run) play() {
	r.mu.Lock()
	r.origin = proc.Now()
	r.director = director.New(r.setup, r)
	if r.job.Trace {
		r.director.Plan.Trace()
	}
	r.director.Begin()
	if r.limit > 0 {
		r.After(r.limit, r.director.Halt)
	}
	r.mu.Unlock()
	close(r.begun)
	r.watch()
	r.stopServers()
}

func (r *run) judge() engine.Outcome {
	h := r.director.History
	if r.adapter != "" {
		execlock.DateGrants(h, time.Duration(r.setup.Scenario.TTL)-r.setup.Drift)
		if !r.proxied(workload.StoreNode + 1) {
			r.note("round trips leave out those of the adapter, which talks to Redis directly")
		}
	}
	outcome := engine.Judge(r.job, h)
	outcome.Notes, outcome.Placements = r.notes, r.director.Plan.Placements()
	return outcome
}

func (r *run) note(text string) {
	if text = r.engine.censor.Replace(text); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// stopServers waits for the turn that is under way. No other follows.
func (r *run) stopServers() {
	r.mu.Lock()
	r.end()
	lives := r.lives
	r.lives = nil
	r.mu.Unlock()
	for _, l := range lives {
		l.close()
	}
	r.tasks.Wait()
}

// release removes the keys only once nobody is left to write them.
func (r *run) release(ctx context.Context) error {
	r.stopServers()
	var failure error
	for id, n := range r.nodes {
		if n == nil {
			continue
		}
		if err := n.Release(ctx, node.Keys{Prefix: r.setup.Prefix}); err != nil {
			failure = fmt.Errorf("cannot remove the keys %s* from %s: %w", r.setup.Prefix, workload.NodeID(id), err)
		}
	}
	return failure
}
