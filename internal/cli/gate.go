package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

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
	cmd.Flags().StringSliceVar(&g.require, "require", nil, "`properties` that no cell may break: "+words.List("or", checker.Properties...))
	cmd.Flags().StringVar(&g.baselineFile, "baseline", "", "earlier results, in a `file`, that these must match")
	cmd.Flags().Float64Var(&g.demands.Tolerance, "tolerance", results.DefaultTolerance, "the `share` by which a cost may exceed the baseline's")
	complete(cmd, "require", checker.Properties)
	_ = cmd.MarkFlagFilename("baseline", "json")
}

// inputs lists the files that the gate reads.
func (g *gate) inputs() []string {
	if g.baselineFile == "" {
		return nil
	}
	return []string{g.baselineFile}
}

// prepare checks the flags and reads the baseline, before any work is done.
func (g *gate) prepare(shard *results.Shard) (err error) {
	for _, name := range g.require {
		property, err := checker.PropertyNamed(strings.TrimSpace(name))
		if err != nil {
			return fmt.Errorf("--require: %w", err)
		}
		if !slices.Contains(g.demands.Require, property) {
			g.demands.Require = append(g.demands.Require, property)
		}
	}
	switch {
	case !(g.demands.Tolerance >= 0):
		return fmt.Errorf("--tolerance must be 0 or more, not %v", g.demands.Tolerance)
	case g.baselineFile == "":
		return nil
	case shard != nil:
		return fmt.Errorf("a shard has only some of each cell's runs: give --baseline to the \"report\" that merges the shards")
	}
	switch g.demands.Baseline, err = readResults(g.baselineFile); {
	case err != nil:
		return fmt.Errorf("--baseline: %w", err)
	case g.demands.Baseline.Shard != nil:
		return fmt.Errorf("%s is one shard, and cannot be a baseline: merge the shards with \"report\" first", g.baselineFile)
	case g.demands.Baseline.Interrupted:
		return noAnswer(fmt.Errorf("%s was interrupted, and cannot be a baseline: run its command again", g.baselineFile))
	}
	return nil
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

// conclude judges results, delivers them and chooses the exit code. With no
// demands, it leaves them the gate that they were saved with.
func (g *gate) conclude(r *results.Results, deliver func(*results.Results) error) error {
	r.Gate = cmp.Or(g.demands.Judge(r), r.Gate)
	err := deliver(r)
	switch doubts := r.Doubts(); {
	case len(r.Failures()) > 0:
		return &exitError{exitViolation, err}
	case err == nil && len(doubts) > 0:
		// Not every format has a place to say why.
		return noAnswer(errors.New("no answer: " + strings.Join(doubts, "; ")))
	}
	return err
}
