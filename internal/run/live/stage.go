package live

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

// turn runs do with the director to itself and up to date, unless the run is
// over. The clock stands still for the turn, after every event so far.
func (r *runner) turn(do func()) { r.turnAfter(r.collect, do) }

func (r *runner) turnAfter(catchUp, do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return
	}
	if r.origin != 0 {
		catchUp()
		r.now = proc.Now() - r.origin
	}
	do()
}

// maxStashed keeps the work of catching up too short to pass for a stall.
const maxStashed = time.Second

// keepUp is collect for a turn that needs no events. At the start of a benchmark,
// which is all of a short one, it only sets them aside: a history that is growing
// from nothing keeps the garbage collector busy, at the servers' expense.
func (r *runner) keepUp() {
	if r.now >= min(r.limit, maxStashed) {
		r.collect()
		return
	}
	for _, s := range r.servers {
		s.process.journal.Stash()
	}
}

// collect moves the servers' events into the history.
func (r *runner) collect() {
	// Each server's events are in order, so the earliest is at the front of one of the lists.
	lists := make([][]history.Event, 0, len(r.servers))
	for _, s := range r.servers {
		if events := s.drain().Events; len(events) > 0 {
			lists = append(lists, events)
		}
	}
	for len(lists) > 0 {
		earliest := 0
		for i := range lists {
			if lists[i][0].T < lists[earliest][0].T {
				earliest = i
			}
		}
		r.director.Insert(lists[earliest][0])
		if lists[earliest] = lists[earliest][1:]; len(lists[earliest]) == 0 {
			lists = slices.Delete(lists, earliest, earliest+1)
		}
	}
	for _, s := range r.servers {
		for _, hint := range s.entries.Hints {
			s.link.Expect(hint)
		}
	}
}

func (r *runner) abort(format string, args ...any) {
	r.director.Abort(r.engine.censor.Replace(fmt.Sprintf(format, args...)))
}

// Now implements director.Stage.
func (r *runner) Now() time.Duration { return r.now }

// After implements director.Stage.
func (r *runner) After(d time.Duration, do func()) {
	due := r.origin + r.now + d
	go func() {
		if proc.Sleep(r.ctx, due-proc.Now()) {
			r.turn(do)
		}
	}()
}

// Start implements director.Stage.
func (r *runner) Start(id workload.ServerID, done []int) {
	s := r.servers[id]
	if s.link.Dead {
		var err error
		if s, err = r.spawn(id); err != nil {
			r.abort("%v", err)
			return
		}
	}
	s.begun = true
	s.order(child.Order{Begin: &child.Begin{Origin: r.origin, Done: done}})
}

// Probe implements director.Stage.
func (r *runner) Probe(id workload.ServerID) {
	r.probing = true
	r.servers[id].order(child.Order{Probe: true})
}

// Stop implements director.Stage.
func (r *runner) Stop(id workload.ServerID) { r.servers[id].order(child.Order{Stop: true}) }

// Cancel implements director.Stage.
func (r *runner) Cancel(id workload.WorkerID, request int) {
	r.servers[id.Server].order(child.Order{Cancel: &child.Cancel{Worker: id.Number, Request: request}})
}

// Pause implements director.Stage.
func (r *runner) Pause(id workload.ServerID, d time.Duration) {
	s := r.servers[id]
	s.pause(d)
	r.After(d, func() {
		if s.paused && r.now >= s.link.Resumes {
			s.resume()
		}
	})
}

// Kill implements director.Stage. The crash is timed by the server's last event,
// or by the start of the turn if that is later. It died no earlier, and nobody can
// have succeeded it by then.
func (r *runner) Kill(id workload.ServerID) {
	for _, e := range r.servers[id].kill() {
		r.now = max(r.now, e.T)
		r.director.Insert(e)
	}
}

// End implements director.Stage.
func (r *runner) End(bool) { r.end() }
