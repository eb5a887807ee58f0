package live

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Adapter is a lock in another language.
type Adapter struct{ Name, Command string }

// Strategy stands for the adapter in a selection. Engine.Strategy knows its kind and its nodes.
func (a Adapter) Strategy() strategies.Strategy {
	return strategies.Strategy{
		Name: a.Name, Summary: "A lock in another language", Kind: strategies.Fixed, Nodes: 1,
		NewLocker: func(strategies.Config) strategies.Locker { panic("an adapter's lock runs only on the live engine") },
	}
}

// knownAdapter is an adapter with what it said when it was first started.
type knownAdapter struct {
	Adapter
	greeting sync.Once
	hello    execlock.Hello
	err      error
}

// command is empty for a lock in Go, which has no adapter.
func (a *knownAdapter) command() string {
	if a == nil {
		return ""
	}
	return a.Command
}

// noHelloError says why an adapter did not get as far as its hello.
type noHelloError struct{ reason string }

func (e *noHelloError) Error() string { return e.reason }

// Strategy returns a strategy by its name. The first call for an adapter starts it once, to hear its hello.
func (e *Engine) Strategy(ctx context.Context, name string) (strategies.Strategy, error) {
	a := e.adapters[name]
	if a == nil {
		return e.options.Registry.Find(name)
	}
	a.greeting.Do(func() { a.hello, a.err = e.greet(ctx, a.Adapter) })
	return e.describeAdapter(a), a.err
}

// SharesProcesses reports whether many servers with a strategy can run in one process. Call Strategy first.
func (e *Engine) SharesProcesses(name string) bool {
	return e.adapters[name] == nil || e.adapters[name].hello.Hosts()
}

// describeAdapter returns an adapter's strategy, as far as that is known.
func (e *Engine) describeAdapter(a *knownAdapter) strategies.Strategy {
	strategy := a.Strategy()
	strategy.Nodes = cmp.Or(int(a.hello.Nodes), max(1, len(e.options.URLs)-1))
	if a.hello.Kind != "" {
		strategy.Kind, strategy.Summary = a.hello.Kind, e.censor.Replace(a.hello.Name)+", through --exec"
	}
	return strategy
}

// greet gives the adapter real nodes, since it may call Redis before it says hello.
func (e *Engine) greet(ctx context.Context, a Adapter) (execlock.Hello, error) {
	job := &engine.Job{Strategy: a.Name, Scenario: workload.Defaults()}
	job.Scenario.Servers = 0
	job.Scenario.Complete()
	r := newRunner(e, job, e.setup(job, e.describeAdapter(&knownAdapter{Adapter: a})))
	r.onlyHello = true
	outcome, err := r.make(ctx)
	switch {
	case err != nil || ctx.Err() != nil:
		return execlock.Hello{}, e.censored(ctx, cmp.Or(err, ctx.Err()))
	case outcome.Failed:
		return execlock.Hello{}, &noHelloError{outcome.Failure()}
	}
	return r.servers[run.Newcomer].hello, nil
}
