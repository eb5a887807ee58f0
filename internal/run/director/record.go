package director

import (
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Record adds an event that happens now.
func (d *Director) Record(e history.Event) {
	e.T = d.Now()
	d.Insert(e)
}

// Insert adds an event that has its time, after all others that are no later.
func (d *Director) Insert(e history.Event) {
	if d.phase == ended {
		return
	}
	d.place(&e, d.History.Events.Len())
	d.Link.Follow(&e)
	switch e.Op {
	case history.Probe:
		d.probe.follow(&e)
	case history.Read, history.Deduct:
		d.followBuyer(&e)
	}
	if d.History.Events.Len() > d.MaxEvents {
		d.Abort("the run passed its limit of " + words.Count(d.MaxEvents, "event") +
			": it is too long, the lock retries without sleeping, or retry is too short for this many waiters")
	}
}

// RecordCause implements plan.World.
func (d *Director) RecordCause(act func() *history.Event) {
	earlier, now := d.History.Events.Len(), d.Now()
	if e := act(); e != nil && d.phase != ended {
		e.T = now
		d.place(e, earlier)
	}
}

// place inserts an event in order of time. Among events of the same time, it goes
// after the first so many of the history and before the rest.
func (d *Director) place(e *history.Event, after int) {
	events := &d.History.Events
	at := events.Len()
	for at > 0 && (events.Time(at-1) > e.T || events.Time(at-1) == e.T && at > after) {
		at--
	}
	if events.Insert(at, *e); e.Op != history.Key {
		d.recorded++
	}
}

// Recorded implements plan.World.
func (d *Director) Recorded() int { return d.recorded }

// Amend implements wire.World.
func (d *Director) Amend(since time.Duration, change func(history.Event) history.Event) {
	events := &d.History.Events
	for i := events.Len() - 1; i >= 0 && events.Time(i) >= since; i-- {
		old := events.At(i)
		if changed := change(old); changed != old {
			events.Set(i, changed)
		}
	}
}
