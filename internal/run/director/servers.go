package director

import (
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

type server struct {
	alive   bool
	workers []worker
}

type worker struct {
	name string
	// begun counts its requests. The latest is for item, and began at since.
	begun          int
	item           string
	since          time.Duration
	open, finished bool
}

func (d *Director) start(id workload.ServerID) {
	s := &d.servers[id-1]
	s.alive = true
	done := make([]int, len(s.workers))
	for i := range s.workers {
		done[i], s.workers[i].finished = s.workers[i].begun, false
	}
	d.Start(id, done)
}

func (d *Director) kill(id workload.ServerID) {
	d.Link.Server(id).Kill()
	d.Kill(id)
}

// Alive implements plan.World.
func (d *Director) Alive(id workload.ServerID) bool { return d.servers[id-1].alive }

// Running implements plan.World.
func (d *Director) Running(id workload.WorkerID) int {
	if id.Number == 0 {
		return 0
	}
	if w := &d.servers[id.Server-1].workers[id.Number-1]; w.open {
		return w.begun
	}
	return 0
}

// Server implements plan.World.
func (d *Director) Server(id workload.ServerID) fault.Server { return serverVictim{d, id} }

type serverVictim struct {
	*Director
	id workload.ServerID
}

func (v serverVictim) Pause(length time.Duration) {
	v.Link.Server(v.id).Pause(length)
	v.Stage.Pause(v.id, length)
}

func (v serverVictim) Crash(restart time.Duration) {
	s := &v.servers[v.id-1]
	s.alive = false
	v.kill(v.id)
	unfinished := 0
	for i := range s.workers {
		w := &s.workers[i]
		v.Record(history.Event{Type: history.Info, Op: history.Crash, Worker: w.name})
		if v.setOpen(w, false); !w.finished {
			unfinished++
		}
	}
	if restart == fault.Never {
		v.retire(unfinished)
		return
	}
	v.working += len(s.workers) - unfinished
	v.After(restart, func() {
		if v.phase == selling {
			v.start(v.id)
		} else {
			v.retire(len(s.workers))
		}
	})
}
