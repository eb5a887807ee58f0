// This command builds the adapter of a shipping lock library, and runs lockbench on it.
// See docs/libraries.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/libraries/catalog"
	"github.com/lockbench/lockbench/libraries/scoreboard"
)

const usage = `Usage:
  go run -C libraries . NAME [run|search|bench|replay] [lockbench's flags]
  go run -C libraries . NAME build
  go run -C libraries . scoreboard [--parts run,search,bench,sentinel,cluster] [--remake] [NAME...]

NAME is a library, several with commas between them, or all.

`

// These exit codes are lockbench's.
const (
	exitUsage    = 2
	exitNoAnswer = 3
)

var commands = []string{"run", "search", "bench", "replay", "build"}

// usageError is a mistake in the arguments.
type usageError struct{ error }

func main() {
	if err := dispatch(context.Background(), os.Args[1:]); err != nil {
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "libraries:", strings.TrimSuffix(line, "\n"))
		}
		if errors.As(err, new(usageError)) {
			os.Exit(exitUsage)
		}
		os.Exit(exitNoAnswer)
	}
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 || slices.Contains([]string{"help", "-h", "--help"}, args[0]) {
		return list(os.Stdout)
	}
	if _, err := os.Stat("catalog/catalog.go"); err != nil {
		return usageError{errors.New(`this command runs in the libraries folder: use "go run -C libraries ."`)}
	}
	if args[0] == "scoreboard" {
		return updateScoreboard(ctx, scoreboard.Board{Root: ".."}, args[1:])
	}
	libraries, err := catalog.Find(strings.Split(args[0], ",")...)
	if err != nil {
		return usageError{err}
	}
	command, flags := "run", args[1:]
	if len(flags) > 0 && !strings.HasPrefix(flags[0], "-") {
		command, flags = flags[0], flags[1:]
	}
	if !slices.Contains(commands, command) {
		return usageError{words.Unknown("command", command, commands)}
	}
	if err := catalog.Build(ctx, ".", os.Stderr, libraries...); err != nil || command == "build" {
		return err
	}
	dir, err := returnToUser()
	if err != nil {
		return err
	}
	// lockbench takes this process's place, so signals and the exit code need no passing on.
	line := append(catalog.Lockbench(dir, command, libraries...), flags...)
	return syscall.Exec(line[0], line, os.Environ())
}

// returnToUser goes back to the folder that "go run -C" left, and which the shell's PWD
// still names, so that the user's relative paths hold. It returns the path from there
// to the libraries folder.
func returnToUser() (string, error) {
	libraries, err := syscall.Getwd() // Unlike os.Getwd, it gives a path with no symbolic link.
	if err != nil {
		return "", err
	}
	user, err := filepath.EvalSymlinks(os.Getenv("PWD"))
	if err != nil || !filepath.IsAbs(user) {
		return "", errors.New("PWD does not name your working directory: set it, or run this command from a shell")
	}
	dir, err := filepath.Rel(user, libraries)
	return dir, errors.Join(err, os.Chdir(user))
}

func list(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(table, usage) // Flush reports a failed write.
	for _, l := range catalog.All {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", l.Name, l.Language.Name, l.Summary)
	}
	return table.Flush()
}
