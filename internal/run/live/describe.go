package live

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/lockbench/lockbench/results"
)

// Describe adds to results the machine, the server, and what the adapters said of themselves.
func (e *Engine) Describe(r *results.Results) {
	r.Machine = &results.Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuid.CPU.BrandName, Cores: runtime.NumCPU(),
		Server: e.supply.Version, TimeScale: e.options.TimeScale,
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range r.Strategies {
		if s := &r.Strategies[i]; e.hellos[s.Name].Kind != "" {
			s.Kind, s.Summary = string(e.hellos[s.Name].Kind), e.censor.Replace(e.hellos[s.Name].Library)+", through --exec"
		}
	}
}
