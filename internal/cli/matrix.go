package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
)

// matrixFlags are shared by the commands that run each of their cells on many seeds.
type matrixFlags struct {
	runs  runsFlag
	shard shardFlag
	where engineFlags
	out   output
	gate  gate
}

func (f *matrixFlags) register(cmd *cobra.Command, a *app) {
	f.runs.register(cmd, 20)
	f.shard.register(cmd)
	f.where.register(cmd)
	f.out.register(cmd, a, defaultOut)
	f.gate.register(cmd)
}

// run makes a matrix's runs, and delivers the results.
func (f *matrixFlags) run(ctx context.Context, a *app, m *suite.Matrix) (err error) {
	m.Shard, m.Tell = f.shard.Shard, engine.TellIfBroken
	if m.Runs, err = f.runs.value(); err != nil {
		return err
	}
	if err := f.gate.prepare(m.Shard); err != nil {
		return err
	}
	if err := f.out.prepare(m.Command, f.gate.inputs()...); err != nil {
		return err
	}
	r, err := a.runMatrix(ctx, m, &f.where, &f.out)
	if err != nil {
		return err
	}
	return f.gate.conclude(r, f.out.deliver)
}
