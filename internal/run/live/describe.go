package live

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/lockbench/lockbench/results"
)

// Describe adds to results the machine, the server, and what the adapters said of themselves.
// No Run may be under way.
func (e *Engine) Describe(r *results.Results) {
	r.Machine = &results.Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuid.CPU.BrandName, Cores: runtime.NumCPU(),
		Server: e.supply.Version, TimeScale: e.options.TimeScale,
	}
	if server := e.database.server; server != nil {
		r.Machine.Server += ", " + server.Version
	}
	for i := range r.Strategies {
		if s := &r.Strategies[i]; e.adapters[s.Name] != nil {
			strategy := e.describeAdapter(e.adapters[s.Name])
			s.Kind, s.Summary = string(strategy.Kind), strategy.Summary
		}
	}
}
