package director

import (
	"slices"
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
	at := d.place(e, len(d.History.Events))
	added := &d.History.Events[at]
	d.Link.Follow(added)
	switch e.Op {
	case history.Probe:
		d.probe.follow(added)
	case history.Read, history.Deduct:
		d.followBuyer(added)
	}
	if len(d.History.Events) > d.MaxEvents {
		d.Abort("the run passed its limit of " + words.Count(d.MaxEvents, "event") +
			": it is too long, the lock retries without sleeping, or retry is too short for this many waiters")
	}
}

// RecordCause implements plan.World.
func (d *Director) RecordCause(act func() *history.Event) {
	earlier, now := len(d.History.Events), d.Now()
	if e := act(); e != nil && d.phase != ended {
		e.T = now
		d.place(*e, earlier)
	}
}

// place inserts an event in order of time, and returns its index. Among events of
// the same time, it goes after the first so many of the history and before the rest.
func (d *Director) place(e history.Event, after int) int {
	events := d.History.Events
	at := len(events)
	for at > 0 && (events[at-1].T > e.T || events[at-1].T == e.T && at > after) {
		at--
	}
	if d.History.Events = slices.Insert(events, at, e); e.Op != history.Key {
		d.recorded++
	}
	return at
}

// Recorded implements plan.World.
func (d *Director) Recorded() int { return d.recorded }

// Amend implements wire.World.
func (d *Director) Amend(since time.Duration, change func(*history.Event)) {
	for i := len(d.History.Events) - 1; i >= 0 && d.History.Events[i].T >= since; i-- {
		change(&d.History.Events[i])
	}
}
