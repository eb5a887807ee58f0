// Package live is the engine of real things: Redis servers, a process for each
// application server, SIGSTOP for a pause and SIGKILL for a crash.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/semaphore"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Options say how runs are made. The zero value needs only a Registry.
type Options struct {
	// Registry must be the one that this program gives to ServeIfChild.
	Registry strategies.Registry
	Adapters []Adapter
	// Program is the Redis server to start. If it is empty, one is found on PATH.
	Program string
	// URLs are the user's own servers, to use in place of Program: the store, and
	// then the lock nodes.
	URLs []string
	// Postgres is the URL of the user's own database. If it is empty, a server is started when a run needs one.
	Postgres string
	// TimeScale multiplies every duration of a scenario. Zero means one.
	TimeScale float64
	// Delay is added to every round trip to Redis.
	Delay time.Duration
	// Slots is the number of runs at once. Zero means Slots().
	Slots int
	// Args are given to this program when it is run again, and Env is added to its environment.
	Args, Env []string
}

// ServeIfChild turns a program that the engine started into an application
// server, and then never returns. Call it first in main or TestMain.
func ServeIfChild(registry strategies.Registry) { child.ServeIfChild(registry.WithSQL()) }

// Engine implements engine.Engine.
type Engine struct {
	options  Options
	supply   *node.Supply
	database database
	censor   *strings.Replacer
	// prefix starts the prefix of every run.
	prefix string
	runs   atomic.Int64
	// room has a unit for each slot.
	room *semaphore.Weighted
	// preparing has a value for each run whose processes are starting. That takes a JVM seconds of
	// work, and many at once would starve the runs that are under way.
	preparing chan struct{}
	// relays counts the connections that now lead through the link.
	relays   atomic.Int64
	adapters map[string]*knownAdapter
}

// Open checks that the servers can be used.
func Open(ctx context.Context, options Options) (*Engine, error) {
	if !proc.Supported {
		return nil, proc.ErrUnsupported
	}
	logging.Disable()
	options.TimeScale, options.Slots = cmp.Or(options.TimeScale, 1), options.slots()
	options.Registry = options.Registry.WithSQL()
	e := &Engine{
		options: options, censor: node.Censor(append(slices.Clip(options.URLs), options.Postgres)), room: semaphore.NewWeighted(int64(options.Slots)),
		prefix: "lockbench:" + strings.ToLower(rand.Text()[:16]) + ":", adapters: map[string]*knownAdapter{},
		preparing: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
	}
	for _, a := range options.Adapters {
		e.adapters[a.Name] = &knownAdapter{Adapter: a}
	}
	var err error
	if len(options.URLs) > 0 {
		e.supply, err = node.Borrow(ctx, options.URLs, e.prefix)
	} else if options.Program, err = node.FindProgram(options.Program); err == nil {
		e.supply, err = node.Own(ctx, options.Program)
	}
	if err != nil {
		return nil, e.censored(ctx, err)
	}
	e.options.URLs = nil
	for _, theirs := range e.supply.Theirs() {
		e.options.URLs = append(e.options.URLs, theirs.URL)
	}
	if options.Postgres != "" {
		if _, err := e.postgres(ctx); err != nil {
			e.supply.Close()
			return nil, e.censored(ctx, err)
		}
	}
	return e, nil
}

func (o *Options) slots() int { return cmp.Or(o.Slots, Slots()) }

// censored also keeps an interruption recognisable.
func (e *Engine) censored(ctx context.Context, err error) error {
	if text := e.censor.Replace(err.Error()); text != err.Error() {
		err = errors.New(text)
	}
	return cmp.Or(ctx.Err(), err)
}

// Name implements engine.Engine.
func (e *Engine) Name() string { return engine.Live }

// Slots implements engine.Engine.
func (e *Engine) Slots() int { return e.options.Slots }

// Close implements engine.Engine. No Run may be under way or follow.
func (e *Engine) Close() error {
	e.supply.Close()
	e.database.close()
	return nil
}

// Run implements engine.Engine.
func (e *Engine) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	return e.RunFor(ctx, job, 0)
}

// attempts is how often a run is made while the machine stalls.
const attempts = 3

// RunFor is Run for a benchmark, if limit is above zero. The workload ends after
// that long, and an adapter's traffic does not pass the link just to be counted.
func (e *Engine) RunFor(ctx context.Context, job *engine.Job, limit time.Duration) (engine.Outcome, error) {
	setup, outcome, err := e.prepare(ctx, job)
	if setup == nil {
		return outcome, err
	}
	for attempt := 1; ; attempt++ {
		r := newRunner(e, job, setup)
		r.limit = limit
		// The other runs may be the cause of a stall, so the last try has the engine to itself.
		room := int64(max(1, e.options.Slots*(attempt-1)/(attempts-1)))
		if err := e.room.Acquire(ctx, room); err != nil {
			return engine.Outcome{}, err
		}
		outcome, err := r.make(ctx)
		e.room.Release(room)
		switch {
		case err != nil || ctx.Err() != nil:
			return engine.Outcome{}, e.censored(ctx, cmp.Or(err, ctx.Err()))
		case r.misaimed(outcome) && attempt < attempts:
		case r.slowElection > 0 && len(outcome.Report.Broken()) == 0:
			if attempt == attempts {
				return untested(outcome, r.slowElection), nil
			}
		case !r.disturbed() || outcome.Failed || limit > 0 && len(outcome.Report.Broken()) == 0:
			return outcome, nil
		case attempt == attempts:
			return distrust(outcome, r.stall, len(job.Scenario.Faults) > 0), nil
		}
	}
}

// distrust withdraws the verdicts of a run in which the machine stalled. The stall may
// have caused a violation, or made a fault miss its moment. Only a run with no faults
// that broke nothing still stands.
func distrust(outcome engine.Outcome, stall time.Duration, hadFaults bool) engine.Outcome {
	const advice = "raise --time-scale, or use a quieter machine"
	if !hadFaults && len(outcome.Report.Broken()) == 0 && outcome.Report.Cost.Served > 0 {
		return outcome
	}
	outcome.Story, outcome.Symptoms, outcome.Report.Counts, outcome.Stalled = nil, nil, checker.Counts{}, true
	outcome.Report.Findings = checker.Uniform(checker.Unknown, fmt.Sprintf(
		"the machine or a server stalled in each of %d tries, last for %s, which with these durations can break a lock or spoil a fault: %s",
		attempts, words.Duration(stall), advice)).Findings
	return outcome
}

// untested withdraws the verdicts of a run whose election came too late to test anything.
func untested(outcome engine.Outcome, election time.Duration) engine.Outcome {
	if !outcome.Failed {
		outcome.Report.Findings = checker.Uniform(checker.Unknown, "an election took "+words.Duration(election)+
			", and the slow work that it was to strike was over first: raise the ttl, or lengthen that work").Findings
	}
	return outcome
}

func notApplicable(reason string) engine.Outcome {
	return engine.Outcome{Report: checker.Uniform(checker.NotApplicable, reason)}
}

// prepare returns the setup of a job's runs, or else the outcome of a job that cannot be run.
func (e *Engine) prepare(ctx context.Context, job *engine.Job) (*run.Setup, engine.Outcome, error) {
	strategy, err := e.Strategy(ctx, job.Strategy)
	if mute, ok := errors.AsType[*noHelloError](err); ok {
		return nil, engine.Failure(mute.reason), nil
	} else if err != nil {
		return nil, engine.Outcome{}, err
	}
	if e.adapters[job.Strategy] != nil {
		strategy.Nodes = cmp.Or(int(job.Scenario.Nodes), strategy.Nodes)
	}
	setup := e.setup(job, strategy)
	if reason := e.fit(setup); reason != "" {
		return nil, notApplicable(reason), nil
	}
	return setup, engine.Outcome{}, nil
}

func (e *Engine) setup(job *engine.Job, strategy strategies.Strategy) *run.Setup {
	scenario := job.Scenario.Scaled(e.options.scaleOf(&job.Scenario))
	return &run.Setup{
		Scenario: &scenario, Strategy: strategy, Seed: job.Seed, Items: scenario.Items(),
		// Redis counts whole milliseconds, on a clock that NTP may slew by 0.05%.
		Drift: 2*time.Millisecond + time.Duration(scenario.TTL)/1000,
	}
}
