package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/results"
)

func TestOnlyTheTerminalGetsTheProgramsPath(t *testing.T) {
	args := os.Args
	t.Cleanup(func() { os.Args = args })
	os.Args = []string{"/home/ada/my $1/lockbench"}
	if got := programName(); got != "lockbench" {
		t.Errorf("results would call the program %q", got)
	}
	var terminal strings.Builder
	err := forThisShell(func(w io.Writer, _ *results.Results) error {
		_, err := fmt.Fprint(w, "lockbench replay tells a story:\n  lockbench replay --seed 1\n")
		return err
	})(&terminal, nil)
	if want := "lockbench replay tells a story:\n  '/home/ada/my $1/lockbench' replay --seed 1\n"; err != nil || terminal.String() != want {
		t.Errorf("the terminal got %q and %v, want %q", terminal.String(), err, want)
	}
}
