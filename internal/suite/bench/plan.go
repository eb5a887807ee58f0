// Package bench measures throughput and latency on real servers, from the
// histories of runs that are checked like any other.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Engine is an engine whose workload can be ended at a time.
type Engine interface {
	engine.Engine
	RunFor(ctx context.Context, job *engine.Job, limit time.Duration) (engine.Outcome, error)
}

// Plan is every strategy at every level, measured Runs times.
type Plan struct {
	Strategies []strategies.Strategy
	Levels     []Level
	Seed       int64
	Runs       int
	// Each run goes on for Warmup and then for Duration, which is measured. If Duration
	// is zero, each cell gets the time that its tail needs.
	Warmup, Duration time.Duration
	// Delay is what the engine adds to each round trip.
	Delay  time.Duration
	Replay suite.Replayer
	// Progress, if set, is called after each run.
	Progress func()
}

// Size is the number of runs.
func (p *Plan) Size() int { return len(p.Strategies) * len(p.Levels) * p.Runs }

// Length is the time that all the runs spend selling.
func (p *Plan) Length() (total time.Duration) {
	for _, strategy := range p.Strategies {
		for i := range p.Levels {
			total += time.Duration(p.Runs) * p.load(&p.Levels[i], strategy.Nodes > 0).limit
		}
	}
	return total
}

// Check refuses a rate that would schedule more requests than a run can hold.
func (p *Plan) Check() error {
	for i := range p.Levels {
		if l := p.load(&p.Levels[i], true); l.rate > 0 && l.requests > workload.MaxRequests {
			return fmt.Errorf("%s requests a second for %s are more than a run's limit of %s: lower the rate or --duration",
				words.Number(int64(l.rate)), words.Duration(l.limit), words.Number(workload.MaxRequests))
		}
	}
	return nil
}

// entry gathers the runs of one cell.
type entry struct {
	strategy strategies.Strategy
	level    *Level
	cell     results.Cell
	samples  []sample
	// failed says that the harness could not finish a run, and is not asked again.
	failed bool
}

// Run makes one run at a time. Each round visits every cell once, in a fresh
// order, so that a machine which slows down does not count against one strategy.
// If it returns an error, the results hold the runs that had been finished.
func (p *Plan) Run(ctx context.Context, eng Engine) (*results.Results, error) {
	var entries []*entry
	for _, strategy := range p.Strategies {
		for i := range p.Levels {
			entries = append(entries, &entry{strategy: strategy, level: &p.Levels[i]})
		}
	}
	random := rand.New(rand.NewPCG(uint64(p.Seed), 0))
	for round := range p.Runs {
		for _, i := range random.Perm(len(entries)) {
			if err := p.runOnce(ctx, eng, entries[i], p.Seed+int64(round)); err != nil {
				r := p.gather(entries)
				r.Interrupted = true
				return r, err
			}
			if p.Progress != nil {
				p.Progress()
			}
		}
	}
	return p.gather(entries), nil
}

// limited makes runs of a fixed length, and keeps the last one's history.
type limited struct {
	Engine
	limit   time.Duration
	history *history.History
}

func (l *limited) Run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	job.KeepHistory = true
	outcome, err := l.RunFor(ctx, job, l.limit)
	if !outcome.Failed {
		l.history = outcome.History
	}
	return outcome, err
}

func (p *Plan) runOnce(ctx context.Context, eng Engine, e *entry, seed int64) error {
	if e.failed {
		return nil
	}
	runtime.GC() // The last run's history is not collected in this run's time.
	variant, load := e.level.Variant, p.load(e.level, e.strategy.Nodes > 0)
	variant.Scenario.Requests = workload.Count(load.requests)
	run := &limited{Engine: eng, limit: load.limit}
	r, err := (&suite.Matrix{
		Strategies: []strategies.Strategy{e.strategy}, Variants: []suite.Variant{variant},
		Seed: seed, Runs: 1, Tell: engine.TellIfBroken, Replay: p.Replay,
	}).Run(ctx, run)
	if err != nil {
		return err
	}
	cell := r.Cells[0]
	if e.failed = run.history == nil && cell.Verdict() == checker.Unknown; run.history != nil {
		s := measure(run.history, load)
		s.longestStall = cell.LongestStall
		if e.strategy.Nodes > 0 && !run.history.Events.Any(history.Command, onLockNode) {
			s.tripsPerSale = math.NaN() // An adapter's are not seen, and the store's alone would flatter it.
		}
		// Those still waiting when time was up were not turned away by the lock.
		cell.TurnedAway -= s.cutShort
		cell.TurnedAwaySquares = cell.TurnedAway * cell.TurnedAway
		cell.Notes, e.samples = slices.Concat(cell.Notes, s.notes), append(e.samples, s)
	}
	if e.cell.Runs == 0 {
		e.cell = cell
	} else {
		e.cell.Add(&cell)
	}
	return nil
}

func onLockNode(e history.Event) bool { return e.Info().Node != workload.StoreNode.String() }

// durationFor is long enough for the slowest buyers in a hundred to be served. The more
// workers compete, the longer those wait, and they wait far longer for a lock.
func durationFor(workers int, locks bool) time.Duration {
	const short = 250 * time.Millisecond
	d := 1500 * time.Millisecond
	switch {
	case workers == 1:
		return 100 * time.Millisecond
	case workers <= 4:
		d = short
	case workers <= 16:
		d = 750 * time.Millisecond
	}
	if !locks {
		return max(short, d/3)
	}
	return d
}

// load is what is asked of a strategy at a level. locks says that it has lock nodes.
func (p *Plan) load(level *Level, locks bool) load {
	s := &level.Scenario
	l := load{workers: int(s.Servers * s.Workers), requests: int(s.Requests), rate: float64(s.Rate), warmup: p.Warmup}
	l.limit = p.Warmup + cmp.Or(p.Duration, durationFor(l.workers, locks))
	if l.requests == workload.MaxRequests {
		// Each worker has an equal share of them, which a lucky one must not use up.
		l.requests = math.MaxInt32
	}
	if due := int(math.Ceil(l.rate * l.limit.Seconds())); l.rate > 0 && due <= l.requests {
		l.requests, l.enough = due, true
	}
	return l
}

func (p *Plan) gather(entries []*entry) *results.Results {
	var bases []suite.Variant
	for _, level := range p.Levels {
		bases = append(bases, suite.Variant{Scenario: level.base})
	}
	r := suite.Describe("bench", p.Strategies, bases)
	r.Seed, r.Runs = p.Seed, p.Runs
	for _, e := range entries {
		if n := len(e.samples); n > 0 {
			b, load := summarise(e.samples), p.load(e.level, e.strategy.Nodes > 0)
			b.Workers, b.Rate, b.Delay, b.Warmup, b.Duration = load.workers, load.rate, p.Delay, p.Warmup, load.limit-p.Warmup
			if e.cell.Bench = b; n < results.MinRuns {
				e.cell.Notes = append(e.cell.Notes, fmt.Sprintf(
					"with fewer than %d runs, an interval is only the range of the runs, and less than 95%% sure", results.MinRuns))
			}
		}
		if e.cell.Runs > 0 {
			r.Cells = append(r.Cells, e.cell)
		}
	}
	return r
}
