package suite

import (
	"context"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
)

// Matrix is every strategy in every variant, on a range of seeds.
type Matrix struct {
	// Command goes into the results.
	Command    string
	Strategies []strategies.Strategy
	Variants   []Variant
	Seed       int64
	Runs       int
	Shard      *results.Shard
	Tell       engine.Tell
	Replay     Replayer
	// OnlyDuties leaves out the verdicts that are no duty of a strategy's kind.
	OnlyDuties bool
	// Progress, if set, is called after each run.
	Progress func()
	// Keep, if set, is given each run's history.
	Keep func(*history.History)
}

// Size is the number of runs in the matrix's shard.
func (m *Matrix) Size() int { return m.Shard.Share(len(m.Strategies) * len(m.Variants) * m.Runs) }

// Run makes the runs. If it returns an error, the results hold the cells that
// had been finished.
func (m *Matrix) Run(ctx context.Context, eng engine.Engine) (*results.Results, error) {
	r := Describe(m.Command, m.Strategies, m.Variants)
	r.Seed, r.Runs, r.Shard = m.Seed, m.Runs, m.Shard
	for _, s := range m.Strategies {
		for _, v := range m.Variants {
			r.Cells = append(r.Cells, results.Cell{
				Strategy: s.Name, Scenario: v.Scenario.Name, Params: v.Params, Engine: eng.Name(), Simulated: eng.Name() == engine.Sim,
			})
		}
	}
	builtin := strategies.Builtin().Names()
	// A cell whose harness has failed once is unknown, and may take seconds to fail again.
	failed := make([]bool, len(r.Cells))
	locate := func(i int) (cell int, v *Variant, seed int64) {
		return i / m.Runs, &m.Variants[i/m.Runs%len(m.Variants)], m.Seed + int64(i%m.Runs)
	}
	err := RunJobs(ctx, eng, len(r.Cells)*m.Runs, func(i int) *engine.Job {
		cell, v, seed := locate(i)
		if !m.Shard.Has(i) || failed[cell] {
			return nil
		}
		strategy := &m.Strategies[cell/len(m.Variants)]
		job := &engine.Job{
			Strategy: strategy.Name, Scenario: v.Scenario, Seed: seed, Tell: m.Tell,
			KeepHistory: m.Keep != nil, Twice: m.OnlyDuties || !slices.Contains(builtin, strategy.Name),
		}
		if m.OnlyDuties {
			job.Duties = strategy.Kind
		}
		return job
	}, func(i int, outcome engine.Outcome) {
		cell, v, seed := locate(i)
		failed[cell] = failed[cell] || outcome.Failed
		r.Cells[cell].Add(CellOf(outcome, seed, m.Replay(r.Cells[cell].Strategy, v, seed)))
		if m.Keep != nil && outcome.History != nil {
			m.Keep(outcome.History)
		}
		if m.Progress != nil {
			m.Progress()
		}
	})
	if err != nil {
		r.Interrupted = true
		r.Cells = slices.DeleteFunc(r.Cells, func(c results.Cell) bool { return c.Runs < m.Runs })
	}
	return r, err
}

// CellOf returns a cell of one run, which has yet to be named.
func CellOf(outcome engine.Outcome, seed int64, replay string) *results.Cell {
	cell := results.FromRun(outcome.Report, seed)
	cell.Notes, cell.Story = outcome.Notes, outcome.Story
	for _, property := range checker.Properties {
		cell.Properties.Of(property).Replay = replay
	}
	if cell.Story != nil {
		cell.Story.Replay = replay
	}
	return &cell
}
