package live

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

// Warm is the engine of a search in real time. A run mostly sleeps, and starting its processes
// is most of its cost. So Warm makes hundreds of runs at once, in a few processes that
// stay up and on nodes that they share. Pauses and crashes are then only emulated: a library's timers
// run on during a pause, for instance. Whatever it finds must be confirmed on the Engine itself.
type Warm struct {
	engine *Engine
	slots  int
	// preparing has a value for each run whose clients are being opened.
	preparing chan struct{}
	// maxRelays keeps within the limit on open files.
	maxRelays int64
	lag       lagLog
	window    window
	stop      context.CancelFunc
	stopped   chan struct{}

	mu    sync.Mutex
	hosts []*host
	nodes []*node.Node
}

// host is a warm process.
type host struct {
	*process
	strategy string
	// runs counts the runs that are using it.
	runs int
}

const (
	// warmSlots is the most runs at once by default. There are fewer while the machine lags.
	warmSlots = 400
	// borrowedSlots is the same on servers of the user's, which may have other work and few connections to spare.
	borrowedSlots = 32
	// seatsPerHost is the number of servers after which a process is replaced, in case its lock leaks.
	seatsPerHost = 4000
	// preparingAtOnce is small, so that runs start only as fast as their clients can be opened.
	preparingAtOnce = 3
)

// Warm returns an engine that makes up to so many runs at once, or the default
// number if that is zero. Close it before e.
func (e *Engine) Warm(slots int) *Warm {
	if len(e.options.URLs) > 0 {
		slots = cmp.Or(slots, borrowedSlots)
	}
	ctx, stop := context.WithCancel(context.Background())
	w := &Warm{
		engine: e, slots: cmp.Or(slots, warmSlots), preparing: make(chan struct{}, preparingAtOnce), stop: stop, stopped: make(chan struct{}),
		// Each relay has two sockets, and the runs that have begun will open more.
		maxRelays: int64(proc.FileLimit() / 4),
	}
	go w.monitor(ctx)
	return w
}

// Name implements engine.Engine.
func (w *Warm) Name() string { return engine.Live }

// Slots implements engine.Engine.
func (w *Warm) Slots() int { return w.slots }

// Run implements engine.Engine. An adapter that cannot host servers gets real processes.
func (w *Warm) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	e := w.engine
	setup, outcome, err := e.prepare(ctx, job)
	if setup == nil {
		return outcome, err
	} else if !e.SharesProcesses(job.Strategy) {
		return e.Run(ctx, job)
	}
	for attempt := 1; ; attempt++ {
		if err := w.awaitRoom(ctx); err != nil {
			return engine.Outcome{}, err
		}
		r := newRunner(e, job, setup)
		r.warm, r.hosting = w, &warmProcess{warm: w}
		for id := range 1 + setup.LockNodes() {
			r.director.Link.ForgetScripts(workload.NodeID(id))
		}
		outcome, err := r.make(ctx)
		// Far less lag than spoils a fault can keep buyers waiting, if each attempt meets it many times.
		overloaded := r.disturbed() || len(outcome.Symptoms) > 0 && r.stall > 2*easyLag
		w.window.leave(r.origin, proc.Now(), overloaded)
		switch {
		case err != nil || ctx.Err() != nil:
			return engine.Outcome{}, e.censored(ctx, cmp.Or(err, ctx.Err()))
		case outcome.Failed && attempt > 1:
			// One run can take a whole process down. Only processes of its own show whether it was this one.
			return e.Run(ctx, job)
		case outcome.Failed || overloaded && attempt == 1 || r.misaimed(outcome) && attempt < attempts:
		case !r.disturbed():
			return outcome, nil
		case attempt == attempts:
			return distrust(outcome, r.stall, len(job.Scenario.Faults) > 0), nil
		}
	}
}

// join returns the least busy process of a strategy, and starts one if there are too few.
func (w *Warm) join(strategy string) (*host, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	usable := slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool { return h.strategy != strategy || !h.usable(seatsPerHost) })
	// The link and Redis need about as many cores as the locks do. Even on two cores one
	// process is too few, since Python and Node run all their work on one.
	if len(usable) < max(2, runtime.GOMAXPROCS(0)/2) {
		p, err := w.engine.startProcess()
		if err != nil {
			return nil, err
		}
		usable = []*host{{process: p, strategy: strategy}}
		w.hosts = append(w.hosts, usable[0])
	}
	h := slices.MinFunc(usable, func(a, b *host) int { return a.runs - b.runs })
	h.runs++
	w.closeIdle(func(other *host) bool { return other.strategy != strategy })
	return h, nil
}

func (w *Warm) leave(h *host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	h.runs--
	w.closeIdle(func(h *host) bool { return !h.usable(seatsPerHost) })
}

// closeIdle ends the processes that no run is using, and that are not wanted any more.
func (w *Warm) closeIdle(unwanted func(*host) bool) {
	w.hosts = slices.DeleteFunc(w.hosts, func(h *host) bool {
		if h.runs > 0 || !unwanted(h) {
			return false
		}
		h.close()
		return true
	})
}

// node returns the node that all runs share in one place.
func (w *Warm) node(ctx context.Context, id workload.NodeID) (*node.Node, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.nodes) <= int(id) {
		n, err := w.engine.supply.Node(ctx, node.NoReplica)
		if err != nil {
			return nil, err
		}
		w.nodes = append(w.nodes, n)
	}
	return w.nodes[id], nil
}

// Close implements engine.Engine. No Run may be under way or follow.
func (w *Warm) Close() error {
	w.stop()
	<-w.stopped
	w.closeIdle(func(*host) bool { return true })
	for _, n := range w.nodes {
		_ = n.Release(context.Background(), node.Keys{}) // Only a server of the user's can fail at that.
	}
	return nil
}
