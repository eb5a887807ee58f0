package live

import (
	"context"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

// A busy machine is a fault that no scenario asked for. A holder that is starved
// for long enough outlives its lease, and a client whose server is starved times
// out and resends. So the harness, each application server and each Redis server
// are watched for stalls, and a violation beside a long one proves nothing.

func (r *runner) tolerance() time.Duration { return r.hosting.tolerance(r.setup.Scenario) }

func (r *runner) pulse() time.Duration { return r.hosting.pulse(r.setup.Scenario) }

func (r *runner) disturbed() bool { return r.stall > r.tolerance() }

// watch times the stalls of a run with processes of its own, and returns when the run is over.
// Its turns also keep the journals from filling.
func (r *runner) watch() {
	for id, n := range r.nodes {
		r.pingAlways("the Redis server of "+workload.NodeID(id).String(), func() error { return r.engine.ping(r.ctx, n) })
	}
	for id, d := range r.deployments {
		r.pingAlways("a Redis server of "+workload.NodeID(id).String(), func() error { return d.Ping(r.ctx, r.engine.pingKey()) })
	}
	if r.database != nil {
		r.pingAlways("PostgreSQL", func() error { return r.database.Ping(r.ctx) })
	}
	interval, last := min(r.pulse(), 25*time.Millisecond), r.origin
	for proc.Sleep(r.ctx, interval) {
		r.turnAfter(r.keepUp, func() {
			now := r.origin + r.now
			r.stall, last = max(r.stall, now-last-interval), now
			for _, s := range r.servers {
				if beat := s.process.journal.LastBeat(); s.begun && beat != 0 && !s.link.Dead && !s.paused {
					r.stall = max(r.stall, now-max(beat, r.origin+s.link.Resumes)-r.pulse())
				}
			}
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A stall may have lasted until the turn that ended the run.
	r.stall = max(r.stall, r.origin+r.now-last-interval)
}

// pingAlways times a server's answers until the run is over. A slow restart or failover counts as a stall too.
func (r *runner) pingAlways(server string, ping func() error) {
	r.tasks.Go(func() {
		for proc.Sleep(r.ctx, r.pulse()) {
			start := proc.Now()
			err := ping()
			took := proc.Now() - start
			if err != nil {
				r.turn(func() { r.abort("%s failed: %v", server, err) })
			}
			r.mu.Lock()
			r.stall = max(r.stall, took)
			r.mu.Unlock()
		}
	})
}

// pingKey never exists. A ping deletes it, since unlike PING that is sure to be allowed to a restricted user.
func (e *Engine) pingKey() string { return e.prefix + "ping" }

func (e *Engine) ping(ctx context.Context, n *node.Node) error {
	return n.Use(func(s *node.Server) error { return s.Client.Del(ctx, e.pingKey()).Err() })
}
