package live_test

import (
	"testing"

	"github.com/lockbench/lockbench/internal/run/live"
)

func warm(t *testing.T, options live.Options) *live.Warm {
	w := open(t, options).Warm(0)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// All of a strategy's runs are under way at once, in one process and on the same nodes.
func TestWarmRunsGiveTheVerdictsOfRealProcesses(t *testing.T) {
	t.Parallel()
	tests, w := newSleepers(t), warm(t, live.Options{})
	defer tests.all.Wait()
	for _, c := range []cell{
		{"watchdog", "slow-work", "-----"},
		{"watchdog", "long-pause", "E-S--"}, // The pause must stop its renewals.
		{"watchdog", "crash", "-----"},      // So must the crash, or the key would live on.
		{"watchdog", "restart", "ELS--"},    // Its node is its own, or the others would lose their keys too.
		{"watchdog", "script-flush", "-----"},
		{"setnx", "crash", "---PH"}, // A crashed holder must not release.
		{"panicking", "calm", "?????"},
		// The acquire lands after its resend has won and been released. Its key may then last a whole lease.
		{"token-lua", scenarioFile(t, "{servers: 1, workers: 1, requests: 1, faults: [{do: delay-request, step: acquire, for: timeout + 2s}]}"), "-----"},
	} {
		tests.run(c.strategy+"/"+c.scenario, func(t *testing.T) {
			outcome, err := w.Run(t.Context(), newJob(t, c.strategy, c.scenario, "stock=12", "work=100ms", "bound=18s"))
			if err != nil {
				t.Fatal(err)
			}
			wantVerdicts(t, outcome, c.want)
		})
	}
}
