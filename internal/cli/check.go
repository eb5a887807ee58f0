package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
)

func (a *app) checkCommand() *cobra.Command {
	var (
		out  output
		gate gate
	)
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Give verdicts for a saved history, ours or anyone's",
		Long: `Check a history in JSON Lines, or standard input if FILE is "-". A property for which the
history has no events is n/a. The exit code is 1 if any property is broken, and otherwise 3 if
any is unknown or all are n/a.`,
		Example: `  lockbench check crash.jsonl
  lockbench check crash.jsonl --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("check takes the path of one history file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := gate.prepare(nil); err != nil {
				return err
			}
			if err := out.prepare("check", append(gate.inputs(), args[0])...); err != nil {
				return err
			}
			r, err := untilInterrupted(cmd.Context(), func() (*results.Results, error) { return checkFile(args[0]) })
			if err != nil {
				return err
			}
			return gate.conclude(r, out.deliver)
		},
	}
	out.register(cmd, a, "")
	gate.register(cmd)
	return cmd
}

func checkFile(path string) (r *results.Results, err error) {
	// Nearly all of the heap is the history, which the default would let double.
	debug.SetGCPercent(5)
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	h, err := history.Decode(file)
	if err == nil {
		r, err = suite.Check(path, h)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// untilInterrupted abandons work that only reads when ctx ends.
func untilInterrupted(ctx context.Context, work func() (*results.Results, error)) (r *results.Results, err error) {
	type answer struct {
		r   *results.Results
		err error
	}
	done := make(chan answer, 1)
	go func() {
		r, err := work()
		done <- answer{r, err}
	}()
	select {
	case a := <-done:
		return a.r, a.err
	case <-ctx.Done():
		return nil, noAnswer(ctx.Err())
	}
}
