package live

import (
	"fmt"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/app"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// turn runs do with the director to itself and up to date, unless the run is
// over. The clock stands still for the turn, after every event so far.
func (r *run) turn(do func()) { r.turnAfter(r.collect, do) }

func (r *run) turnAfter(catchUp, do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil || r.director == nil {
		return
	}
	catchUp()
	r.now = proc.Now() - r.origin
	do()
}

// maxStashed keeps the work of catching up too short to pass for a stall.
const maxStashed = time.Second

// keepUp is collect for a turn that needs no events. At the start of a benchmark,
// which is all of a short one, it only sets them aside: a history that is growing
// from nothing keeps the garbage collector busy, at the servers' expense.
func (r *run) keepUp() {
	if r.now >= min(r.limit, maxStashed) {
		r.collect()
		return
	}
	for _, l := range r.servers {
		l.journal.Stash()
	}
}

// collect moves the servers' events into the history.
func (r *run) collect() {
	r.batch.Events = r.batch.Events[:0]
	for _, l := range r.servers {
		from := len(r.batch.Events)
		if r.batch.Events = l.journal.Drain(r.batch.Events); l.calls != nil {
			l.calls.follow(r.batch.Events[from:])
		}
	}
	r.batch.Sort()
	for _, e := range r.batch.Events {
		r.director.Insert(e)
	}
}

func (r *run) abort(format string, args ...any) {
	r.director.Abort(r.engine.censor.Replace(fmt.Sprintf(format, args...)))
}

// Now implements director.Stage.
func (r *run) Now() time.Duration { return r.now }

// After implements director.Stage.
func (r *run) After(d time.Duration, do func()) {
	left := time.After(r.origin + r.now + d - proc.Now())
	go func() {
		select {
		case <-left:
			r.turn(do)
		case <-r.ctx.Done():
		}
	}()
}

// Start implements director.Stage.
func (r *run) Start(id workload.ServerID, done []int) {
	l := r.servers[id]
	if l.dead {
		var err error
		if l, err = r.spawn(id); err != nil {
			r.abort("%v", err)
			return
		}
	}
	if l.begun = true; l.calls != nil {
		l.calls.resume(done)
	}
	l.orders.Put(app.Order{Begin: &app.Begin{Origin: r.origin, Done: done}})
}

// Stop implements director.Stage.
func (r *run) Stop(id workload.ServerID) { r.servers[id].orders.Put(app.Order{Stop: true}) }

// Cancel implements director.Stage.
func (r *run) Cancel(id workload.WorkerID, request int) {
	r.servers[id.Server].orders.Put(app.Order{Cancel: &app.Cancel{Worker: id.Number, Request: request}})
}

// Pause implements director.Stage.
func (r *run) Pause(id workload.ServerID, d time.Duration) {
	l := r.servers[id]
	l.group.Pause()
	l.paused, l.resumes = true, max(l.resumes, r.origin+r.now+d)
	r.After(d, func() {
		if l.paused && r.origin+r.now >= l.resumes {
			l.resume()
		}
	})
}

// Kill implements director.Stage. The crash is timed by the server's last event,
// or by the start of the turn if that is later. It died no earlier, and nobody can
// have succeeded it by then.
func (r *run) Kill(id workload.ServerID) {
	l := r.servers[id]
	l.dead = true
	l.group.Kill()
	for _, e := range l.journal.Drain(nil) {
		r.now = max(r.now, e.T)
		r.director.Insert(e)
	}
}

// End implements director.Stage.
func (r *run) End() { r.end() }

// maxEvents keeps a history within a few gigabytes.
const maxEvents = 20_000_000

func (r *run) checkSize() {
	limit := min(maxEvents, r.setup.MaxEvents())
	if len(r.director.History.Events) > limit {
		r.abort("the run passed its limit of %s: it is too long, or the lock retries without sleeping", words.Count(limit, "event"))
	}
}
