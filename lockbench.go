// Package lockbench tests your own Redis lock under pauses, crashes and network
// faults, in simulated time and with no Redis installed.
//
// Describe the lock as a [strategies.Strategy]. Then call [Test] from a Go test,
// or [Main] for the whole command line with your lock beside the built-in ones.
package lockbench

import (
	"os"

	"github.com/lockbench/lockbench/internal/cli"
	"github.com/lockbench/lockbench/strategies"
)

// Main runs the lockbench command line with extra strategies added, and exits.
//
// The engines run the program again for their worker processes, so call Main
// early in main, with the same strategies each time.
func Main(extra ...strategies.Strategy) {
	os.Exit(cli.Main(os.Stdout, os.Stderr, os.Args[1:], extra))
}
