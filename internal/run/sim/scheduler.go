package sim

import (
	"cmp"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// scheduler makes a synctest bubble deterministic.
//
// Goroutines that wake at the same virtual instant run in any order, or at once.
// So the scheduler wakes one at a time and waits until all are blocked again.
// That one has the turn. A goroutine that woke by itself, from a timer or a
// channel, must queue for its turn before it records anything. The queue is sorted,
// and so are the connections that have been written to.
type scheduler struct {
	// mu guards the whole simulation. Nothing sleeps while holding it.
	mu    sync.Mutex
	start time.Time
	// now is the instant of the latest step. It is the present for whoever has the turn.
	now    time.Duration
	agenda agenda
	// lazy holds steps that wake nobody, so that time need not stop for them. Each is
	// taken, at its own time, before whatever happens next.
	lazy agenda
	// replyAt is set while a command reaches a node. Nothing that it causes may reach a
	// client sooner, because after a lazy step the scheduler may have slept until then.
	replyAt time.Duration
	serial  uint64
	turn    actor
	over    bool

	// kick ends the scheduler's sleep when queued or stirred has grown.
	kick     chan struct{}
	sleeping bool
	queued   []*waiter
	stirred  []*conn
	spare    []*waiter
}

// actor is a worker of a server, by its number. Zero stands for the server's other goroutines.
type actor struct {
	server *server
	worker int
}

// waiter is a goroutine that waits for its turn.
type waiter struct {
	actor
	wake chan struct{}
	// resume gives it the turn.
	resume func()
}

// Now implements the clocks of the director and the nodes.
func (s *scheduler) Now() time.Duration { return s.now }

// After implements the clocks of the director and the nodes.
func (s *scheduler) After(d time.Duration, do func()) { s.schedule(s.now+d, nil, do) }

// schedule adds a step. One with an owner waits while that server is paused, and
// is dropped if it has died.
func (s *scheduler) schedule(at time.Duration, owner *server, do func()) {
	s.serial++
	s.agenda.push(step{at: at, serial: s.serial, owner: owner, do: do})
}

// scheduleRandom adds a step whose time was drawn to the nanosecond.
func (s *scheduler) scheduleRandom(at time.Duration, do func()) {
	s.serial++
	s.agenda.push(step{at: at, serial: s.serial, do: do, random: true})
}

// scheduleCommand adds the step in which a command reaches a node. It is lazy if it has
// no effect on any goroutine before the reply. The run is the same either way.
func (s *scheduler) scheduleCommand(at, replyAt time.Duration, lazy bool, do func()) {
	s.serial++
	if arrival := (step{at: at, serial: s.serial, do: do, random: true, replyAt: replyAt}); lazy {
		s.lazy.push(arrival)
		s.scheduleRandom(replyAt, nil)
	} else {
		s.agenda.push(arrival)
	}
}

// loop takes steps until the run is over. It is called with mu held.
func (s *scheduler) loop() {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for !s.over {
		s.mu.Unlock()
		synctest.Wait()
		s.mu.Lock()
		s.turn = actor{}
		s.admit()
		if s.over {
			return
		} else if wait := s.agenda[0].at - s.now; wait > 0 {
			// Goroutines whose own timers end at the same instant go first, unless
			// the instant is random and so is shared with none.
			if s.sleep(timer, wait); s.over || s.agenda[0].at > s.now || !s.agenda[0].random {
				continue
			}
		}
		s.takeStep()
	}
}

// takeStep takes the first step that is due, passing over those that only mark a time to wake.
func (s *scheduler) takeStep() {
	for s.agenda[0].at <= s.now {
		switch next := s.agenda.pop(); {
		case next.do == nil || next.owner != nil && next.owner.link.Dead:
		case next.owner != nil && !next.owner.link.Running(s.now):
			// Workers that resumed at one instant would go on to set timers for one
			// instant, and the runtime fires such timers in a random order.
			next.owner.postponed++
			s.schedule(next.owner.link.Resumes+next.owner.postponed, next.owner, next.do)
		default:
			s.replyAt = next.replyAt
			next.do()
			s.replyAt = 0
			return
		}
	}
}

func (s *scheduler) sleep(timer *time.Timer, d time.Duration) {
	s.sleeping = true
	s.mu.Unlock()
	timer.Reset(d)
	select {
	case <-timer.C:
	case <-s.kick:
	}
	s.mu.Lock()
	s.sleeping = false
	now := time.Since(s.start)
	for len(s.lazy) > 0 && s.lazy[0].at <= now {
		next := s.lazy.pop()
		s.now, s.replyAt = next.at, next.replyAt
		next.do()
	}
	s.now, s.replyAt = now, 0
}

func (s *scheduler) nudge() {
	if s.sleeping {
		notify(s.kick)
	}
}

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// admit takes in, in a fixed order, what goroutines have done since the last step.
func (s *scheduler) admit() {
	if len(s.queued)+len(s.stirred) == 0 {
		return
	}
	slices.SortStableFunc(s.queued, func(a, b *waiter) int {
		return cmp.Or(cmp.Compare(a.server.link.ID, b.server.link.ID), a.worker-b.worker)
	})
	for i, w := range s.queued {
		s.schedule(s.now+time.Duration(i), w.server, w.resume) // Each has an instant of its own, as after a pause.
	}
	s.queued = s.queued[:0]

	slices.SortFunc(s.stirred, func(a, b *conn) int {
		return cmp.Or(cmp.Compare(a.server.link.ID, b.server.link.ID), a.link.Worker()-b.link.Worker(), cmp.Compare(a.node, b.node), a.number-b.number)
	})
	for _, c := range s.stirred {
		c.attend()
	}
	s.stirred = s.stirred[:0]
}

// awaitTurn returns when it is the actor's turn and its server is running, or
// reports false when the run is over. It is called with mu held.
func (s *scheduler) awaitTurn(a actor) bool {
	if s.turn == a && a.server.link.Running(s.now) || s.over {
		return !s.over
	}
	w := s.newWaiter(a)
	s.queued = append(s.queued, w)
	s.nudge()
	a.server.blocked[w] = struct{}{}
	s.mu.Unlock()
	<-w.wake
	s.mu.Lock()
	delete(a.server.blocked, w)
	s.spare = append(s.spare, w)
	return !s.over
}

func (s *scheduler) newWaiter(a actor) *waiter {
	var w *waiter
	if last := len(s.spare) - 1; last >= 0 {
		w, s.spare = s.spare[last], s.spare[:last]
	} else {
		w = &waiter{wake: make(chan struct{}, 1)}
		w.resume = func() {
			s.turn = w.actor
			notify(w.wake)
		}
	}
	w.actor = a
	return w
}
