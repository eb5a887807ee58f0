package director

import (
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/workload"
)

// probe is the state of the probing phase. The newcomer shows whether the lock in
// Redis can still be had. A surviving server shows whether its own locker still
// works. They go one after another, so that no probe is another's rival.
type probe struct {
	server workload.ServerID
	// since is when the server turned to item.
	since  time.Duration
	item   string
	failed bool
}

func (p *probe) follow(e *history.Event) {
	if e.Type == history.Invoke {
		p.since, p.item = e.T, e.Key
	}
	p.failed = p.failed || e.Type == history.Fail
}

func (d *Director) beginProbes() {
	d.phase = probing
	d.Start(run.Newcomer, nil)
	d.probeOn(run.Newcomer)
	// A probe gives up after one bound, and is cancelled after two.
	d.when(probing, func() time.Duration { return d.probe.since + 3*d.bound }, d.abandonProbe)
}

func (d *Director) probeOn(id workload.ServerID) {
	d.probe = probe{server: id, since: d.Now(), item: d.setup.Items[0]}
	d.Probe(id)
}

// nextProbe goes on to the next server that is alive, or to the audit.
func (d *Director) nextProbe() {
	if d.phase != probing {
		return
	}
	for id := max(0, d.probe.server) + 1; int(id) <= len(d.servers) && !d.probe.failed; id++ {
		if d.Alive(id) {
			d.probeOn(id)
			return
		}
	}
	d.audit()
}

// abandonProbe kills a server whose probe hangs, so that it cannot sell after the audit.
func (d *Director) abandonProbe() {
	name := d.setup.Name(d.setup.Prober(d.probe.server))
	d.kill(d.probe.server)
	d.Record(history.Event{Type: history.Info, Op: history.Crash, Worker: name})
	d.Record(history.Event{
		Type: history.Fail, Op: history.Probe, Worker: name, Key: d.probe.item,
		Detail: &history.Detail{Note: "its call never returned, even when cancelled"},
	})
	d.audit()
}
