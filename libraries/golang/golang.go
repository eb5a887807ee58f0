// Package golang wraps the Go lock libraries as strategies. Each is given the TTL,
// the wait and the way to its nodes, and keeps its own defaults for the rest.
package golang

import (
	"runtime/debug"
	"strings"

	"github.com/lockbench/lockbench/strategies"
)

// Strategies lists the libraries.
var Strategies = []strategies.Strategy{Rueidislock, GoZero, RedsyncRedigo}

// versioned returns a name with the version of the module that is compiled in, as an adapter's hello has it.
func versioned(name, module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return name + " " + strings.TrimPrefix(dependency.Version, "v")
			}
		}
	}
	return name
}
