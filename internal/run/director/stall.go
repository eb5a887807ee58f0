package director

import (
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// service keeps track of whether buyers are being served. A run has stalled when
// they wait, or are turned away one after another, for the whole bound after the
// last fault. A lock that serves some buyers and starves others has not stalled.
type service struct {
	// waiting counts the open requests, and busySince is when it last rose from zero.
	waiting   int
	busySince time.Duration
	// servedAt is when a buyer was last served, or when the work now under way will end.
	servedAt    time.Duration
	longestWork time.Duration
	// turnedAway counts the buyers who have been turned away in a row, from turnedAwaySince on.
	turnedAway      int
	turnedAwaySince time.Duration
}

// owedFrom is the time from which a lack of service counts. A fault can delay a
// holder, so that is not before the fault has ended and the holder has had time to
// finish its work.
func (s *service) owedFrom(faultsEnd time.Duration) time.Duration {
	return max(s.servedAt, faultsEnd+s.longestWork)
}

// patience is the bound, plus the sleep that the scenario itself imposes on a waiter.
func (d *Director) patience() time.Duration { return d.bound + time.Duration(d.setup.Scenario.Retry) }

func (d *Director) followBuyer(e *history.Event) {
	w, s := d.byName[e.Worker], &d.service
	switch {
	case w == nil: // A probe is no buyer.
	case e.Op == history.Read:
		s.servedAt, s.longestWork = max(s.servedAt, e.T+e.Info().For), max(s.longestWork, e.Info().For)
	case e.Type == history.Invoke:
		if s.waiting == 0 {
			s.busySince = e.T
		}
		w.begun, w.item, w.since = w.begun+1, e.Key, e.T
		d.setOpen(w, true)
	case e.Type == history.OK:
		s.servedAt = max(s.servedAt, e.T)
		d.setOpen(w, false)
	default:
		d.setOpen(w, false)
		d.turnAway(w, e.T)
	}
}

func (d *Director) setOpen(w *worker, open bool) {
	if open && !w.open {
		d.service.waiting++
	} else if !open && w.open {
		d.service.waiting--
	}
	w.open = open
}

// turnAway notices a stall in which nobody waits for long, because each gives up.
func (d *Director) turnAway(w *worker, now time.Duration) {
	// Two buyers far apart can each be unlucky, as when Redlock's votes are split.
	const fewest = 3
	s := &d.service
	if s.turnedAway == 0 || s.turnedAwaySince < s.owedFrom(d.Plan.Excused()) {
		s.turnedAway, s.turnedAwaySince = 0, now
	}
	if s.turnedAway++; s.turnedAway >= fewest && now-s.turnedAwaySince >= d.patience() && d.phase == selling {
		d.recordStall(w, s.turnedAwaySince, now)
	}
}

func (d *Director) waitingFrom() time.Duration {
	return max(d.service.busySince, d.service.owedFrom(d.Plan.Excused()))
}

func (d *Director) stallDeadline() time.Duration {
	if d.service.waiting == 0 {
		return d.Now() + d.patience()
	}
	return d.waitingFrom() + d.patience()
}

// declareStall names the buyer who has waited longest.
func (d *Director) declareStall() {
	var longest *worker
	for i := range d.servers {
		for j := range d.servers[i].workers {
			if w := &d.servers[i].workers[j]; w.open && (longest == nil || w.since < longest.since) {
				longest = w
			}
		}
	}
	d.recordStall(longest, d.waitingFrom(), d.Now())
}

// recordStall also ends the selling, which would otherwise never end.
func (d *Director) recordStall(w *worker, since, now time.Duration) {
	detail := &history.Detail{For: now - since}
	var down []string
	for _, node := range d.Plan.NodesDown() {
		down = append(down, node.String())
	}
	if len(down) > 0 {
		detail.Note = "with only " + words.List("and", down...) + " down"
	}
	d.Insert(history.Event{T: now, Type: history.Info, Op: history.Stall, Worker: w.name, Key: w.item, Detail: detail})
	d.Halt()
}

// Stalled implements plan.World.
func (d *Director) Stalled() bool {
	s := &d.service
	return s.waiting > 0 && d.Now()-max(s.busySince, s.servedAt) >= d.bound
}
