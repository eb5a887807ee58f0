package director

import (
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/workload"
)

// Stalled reports that buyers are waiting and none has been served for the bound.
func (d *Director) Stalled() bool { return d.waiting > 0 && d.Now()-d.quietSince >= d.bound }

// Alive reports whether a server is running.
func (d *Director) Alive(id workload.ServerID) bool { return d.servers[id-1].alive }

// Running returns the number of the request that a worker is making, or zero.
func (d *Director) Running(id workload.WorkerID) int {
	if id.Number == 0 {
		return 0
	}
	if w := &d.servers[id.Server-1].workers[id.Number-1]; w.open {
		return w.begun
	}
	return 0
}

// Crash kills a server, and brings it back after restart unless that is negative.
func (d *Director) Crash(id workload.ServerID, restart time.Duration) {
	s := &d.servers[id-1]
	s.alive = false
	d.Kill(id)
	unfinished := 0
	for i := range s.workers {
		w := &s.workers[i]
		d.Record(history.Event{Type: history.Info, Op: history.Crash, Worker: w.name})
		if d.setOpen(w, false); !w.finished {
			unfinished++
		}
	}
	if restart < 0 {
		d.retire(unfinished)
		return
	}
	d.working += len(s.workers) - unfinished
	d.After(restart, func() {
		if d.phase == selling {
			d.start(id)
		} else {
			d.retire(len(s.workers))
		}
	})
}
