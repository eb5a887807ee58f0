package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/libraries/catalog"
	"github.com/lockbench/lockbench/libraries/scoreboard"
)

// updateScoreboard makes the parts that the arguments ask for, and renders the page.
func updateScoreboard(ctx context.Context, board scoreboard.Board, args []string) error {
	flags := pflag.NewFlagSet("scoreboard", pflag.ContinueOnError)
	parts := flags.StringSlice("parts", scoreboard.Parts, "the `parts` to make, or none to render the page only")
	remake := flags.Bool("remake", false, "make a part again even if it is stored")
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return usageError{err}
	}
	for _, part := range *parts {
		if known := append(slices.Clone(scoreboard.Parts), "none"); !slices.Contains(known, part) {
			return usageError{words.Unknown("part", part, known)}
		}
	}
	libraries := catalog.All
	if flags.NArg() > 0 {
		var err error
		if libraries, err = catalog.Find(strings.Split(strings.Join(flags.Args(), ","), ",")...); err != nil {
			return usageError{err}
		}
	}
	for _, library := range libraries {
		for _, part := range scoreboard.Parts {
			if !slices.Contains(*parts, part) || !scoreboard.Applies(library.Name, part) || board.Has(library.Name, part) && !*remake {
				continue
			}
			fmt.Fprintf(os.Stderr, "Making the %s of %s.\n", part, library.Name)
			// The page follows each part, so that it matches the results wherever this is stopped.
			if err := errors.Join(board.Make(ctx, library, part), render(board)); err != nil {
				return err
			}
		}
	}
	return render(board)
}

func render(board scoreboard.Board) error {
	page, err := board.Page()
	if err != nil {
		return err
	}
	return os.WriteFile(board.PagePath(), []byte(page), 0o666)
}
