package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// gate holds the flags that can fail a CI job.
type gate struct {
	require      []string
	baselineFile string

	demands results.Demands
}

func (g *gate) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&g.require, "require", nil, "`properties` that must hold in every cell: "+words.List("or", checker.Properties...))
	cmd.Flags().StringVar(&g.baselineFile, "baseline", "", "earlier results, in a `file`, that these must match")
	cmd.Flags().Float64Var(&g.demands.Tolerance, "tolerance", results.DefaultTolerance, "the `share` by which a cost may exceed the baseline's")
	complete(cmd, "require", checker.Properties)
	_ = cmd.MarkFlagFilename("baseline", "json")
}

// prepare reads the baseline before the run, which may write over it.
func (g *gate) prepare(shard *results.Shard) (err error) {
	for _, name := range g.require {
		property, err := checker.PropertyNamed(name)
		if err != nil {
			return fmt.Errorf("--require: %w", err)
		}
		g.demands.Require = append(g.demands.Require, property)
	}
	switch {
	case !(g.demands.Tolerance >= 0):
		return fmt.Errorf("--tolerance must be 0 or more, not %v", g.demands.Tolerance)
	case g.baselineFile == "":
		return nil
	case shard != nil:
		return fmt.Errorf("a shard has only some of each cell's runs: give --baseline to the \"report\" that merges the shards")
	}
	if g.demands.Baseline, err = readResults(g.baselineFile); err == nil && g.demands.Baseline.Shard != nil {
		return fmt.Errorf("%s is one shard, and cannot be a baseline: merge the shards with \"report\" first", g.baselineFile)
	}
	return err
}

func readResults(path string) (*results.Results, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := results.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// conclude judges results, delivers them and chooses the exit code.
func (g *gate) conclude(r *results.Results, deliver func(*results.Results) error) error {
	r.Gate = g.demands.Judge(r)
	err := deliver(r)
	switch {
	case len(r.Failures()) > 0 && err != nil:
		return &exitError{exitViolation, err}
	case len(r.Failures()) > 0:
		return &exitError{code: exitViolation}
	case err == nil && r.Any(checker.Unknown):
		return &exitError{code: exitNoAnswer}
	}
	return err
}
