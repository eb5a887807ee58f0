package main

import (
	"io"
	"os"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/libraries/catalog"
	"github.com/lockbench/lockbench/libraries/golang"
	"github.com/lockbench/lockbench/strategies"
)

// registry has the built-in strategies and the Go libraries.
var registry = append(strategies.Builtin(), golang.Strategies...)

func TestMain(m *testing.M) {
	live.ServeIfChild(registry)
	sim.ServeIfChild(registry)
	os.Exit(m.Run())
}

// adapters builds the adapters of the named libraries. A Go library has none: it is in
// the registry. If a tool is missing, the test is skipped, or fails when CI is true.
func adapters(t *testing.T, names ...string) (built []live.Adapter) {
	t.Helper()
	libraries, err := catalog.Find(names...)
	if err != nil {
		t.Fatal(err)
	}
	if err := catalog.Check(libraries...); err != nil {
		testenv.Missing(t, "a tool: "+err.Error())
	}
	if err := catalog.BuildAdapters(t.Context(), ".", io.Discard, libraries...); err != nil {
		t.Fatal(err)
	}
	for _, l := range libraries {
		if l.Language != catalog.Go {
			built = append(built, live.Adapter{Name: l.Name, Command: l.Command(".")})
		}
	}
	return built
}

// openLive opens the live engine on the registry until the test ends.
func openLive(t *testing.T, options live.Options) *live.Engine {
	t.Helper()
	options.Registry, options.Program = registry, livetest.Program(t)
	servers, err := live.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = servers.Close() })
	return servers
}
