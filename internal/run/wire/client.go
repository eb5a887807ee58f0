// Package wire builds the go-redis clients that strategies get, and ties each
// command on a pooled connection to the request that sent it.
package wire

import (
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/lockbench/lockbench/workload"
)

// Options adds what every run needs to the address and credentials in base.
// Resends and their back-off keep go-redis's defaults, scaled like the scenario.
func Options(base redis.Options, scenario *workload.Scenario) *redis.Options {
	base.Protocol = 2
	base.DisableIdentity = true
	base.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	base.ReadTimeout = time.Duration(scenario.Timeout)
	// The default size depends on the machine. This one is never contended, even
	// when each worker has a renewal and a stale command under way.
	base.PoolSize = 4*int(scenario.Workers) + 8
	base.PipelinePoolSize = -1
	base.ReadBufferSize, base.WriteBufferSize = 512, 1024
	if scale := scenario.Scale; scale != 0 {
		base.MinRetryBackoff = time.Duration(scale * float64(10*time.Millisecond))
		base.MaxRetryBackoff = time.Duration(scale * float64(time.Second))
	}
	return &base
}
