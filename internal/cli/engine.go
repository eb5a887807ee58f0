package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/engine"
	"github.com/lockbench/lockbench/internal/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/words"
	"github.com/lockbench/lockbench/results"
)

// engineFlags choose where runs are made.
type engineFlags struct {
	name string
}

func (e *engineFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.name, "engine", engine.Sim, "`sim`, in virtual time")
	complete(cmd, "engine", []string{engine.Sim})
}

// serveIfChild never returns in a process that an engine started.
func (a *app) serveIfChild() { sim.ServeIfChild(a.registry) }

func (e *engineFlags) open() (engine.Engine, error) {
	if e.name != engine.Sim {
		return nil, words.Unknown("engine", e.name, []string{engine.Sim})
	}
	return sim.NewPool(sim.Program{}), nil
}

// runMatrix makes the matrix's runs. If they are cut short, it saves the finished cells.
func (a *app) runMatrix(ctx context.Context, m *suite.Matrix, where *engineFlags, out *output) (*results.Results, error) {
	eng, err := where.open()
	if err != nil {
		return nil, err
	}
	defer eng.Close()
	m.Replay = suite.CommandLine(programName())
	bar := a.progress(m.Size())
	m.Progress = bar.step
	r, err := m.Run(ctx, eng)
	bar.finish(r)
	if err != nil {
		out.saveUnfinished(r)
	}
	return r, noAnswer(err)
}
