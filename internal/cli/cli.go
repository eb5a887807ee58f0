// Package cli is the command line: flags in, calls out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
)

// The exit codes other than zero.
const (
	exitViolation = 1
	exitUsage     = 2
	exitNoAnswer  = 3
)

// exitError ends the program with a code. Any other error is the user's input.
type exitError struct {
	code int
	// cause is nil when the output has already said why.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

// noAnswer marks a failure of the harness or the machine.
func noAnswer(err error) error {
	if err == nil {
		return nil
	} else if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return &exitError{exitNoAnswer, err}
}

// app is what every command shares.
type app struct {
	stdout, stderr io.Writer
	registry       strategies.Registry
	// extra names the user's own strategies.
	extra []string
}

// Main runs a command and returns its exit code.
func Main(stdout, stderr io.Writer, args []string, extra []strategies.Strategy) int {
	a := &app{stdout: stdout, stderr: stderr, extra: strategies.Registry(extra).Names()}
	var err error
	if a.registry, err = strategies.Builtin().With(extra...); err == nil {
		a.serveIfChild()
		err = a.execute(args)
	}
	exit, ok := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return 0
	case !ok:
		exit = &exitError{exitUsage, err}
	}
	if exit.cause != nil {
		for line := range strings.Lines("lockbench: " + exit.cause.Error()) {
			a.note("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	return exit.code
}

func (a *app) execute(args []string) error {
	ctx, stop := untilSignalled()
	defer stop()
	root := &cobra.Command{
		Use:   "lockbench",
		Short: "Find out which Redis lock keeps the stock right, under which faults, and at what cost",
		Long: `lockbench runs real Redis lock code, breaks it on purpose, and checks what happened.

Exit codes: 0 done; 1 a requirement or baseline is not met, or check or search found a
violation; 2 bad flags or a bad input file; 3 no answer.`,
		Example: `  lockbench run
  lockbench replay --strategy token-lua --scenario long-pause`,
		Version:           results.New("").Versions["lockbench"],
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return refuseEmptyFlags(cmd, args) },
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(
		a.runCommand(), a.listCommand(), a.replayCommand(), a.searchCommand(),
		a.sweepCommand(), a.benchCommand(), a.checkCommand(), a.reportCommand(),
	)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

// refuseEmptyFlags catches a variable that was not set, which would otherwise turn
// a gate off in silence. It reads the arguments again, since a list keeps no trace
// of an empty value.
func refuseEmptyFlags(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing {
		return nil
	}
	var empty error
	_ = cmd.Flags().ParseAll(args, func(flag *pflag.Flag, value string) error { // They have been parsed once without error.
		if strings.TrimSpace(value) == "" && flag.Name != "out" {
			empty = fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
		return nil
	})
	return empty
}

func suggestFlag(cmd *cobra.Command, err error) error {
	missing, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return words.Unknown("flag", "--"+missing.GetSpecifiedName(), names)
}

// note writes a line to standard error.
func (a *app) note(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, words.Printable(fmt.Sprintf(format, args...)))
}
