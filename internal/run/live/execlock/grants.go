package execlock

import (
	"time"

	"github.com/lockbench/lockbench/history"
)

// promised is a time in which a worker says that it holds a key.
type promised struct{ from, to time.Duration }

// grantLog follows the promises on one key.
type grantLog struct {
	promises []*promised
	// asked and held are by worker.
	asked map[string]asked
	held  map[string][]*promised
}

// asked is an acquire's start, and the first promise that may reach past it.
type asked struct {
	at    time.Duration
	first int
}

// DateGrants lengthens the promises in the sorted history of an adapter's run as
// far as the history proves, so that lease is checked after a long wait too.
// longest is the run's TTL less its margin for drift.
//
// A Locker counts valid_ms from the request, because a lock that was granted
// late looks the same as an answer that was held up. But a correct lock grants
// nothing during another's promise. If a lease cannot have run out before that
// promise began, it was granted after that promise ended. So promises overlap
// afterwards only if no times of the grants could have kept them apart.
func DateGrants(h *history.History, longest time.Duration) {
	logs := map[string]*grantLog{}
	for i, e := range h.Events.All() {
		if e.Op != history.Acquire && e.Op != history.Renew && e.Op != history.Release {
			continue
		}
		if logs[e.Key] == nil {
			logs[e.Key] = &grantLog{asked: map[string]asked{}, held: map[string][]*promised{}}
		}
		until := e.Until
		if logs[e.Key].enter(&e, longest); e.Until != until {
			h.Events.Set(i, e)
		}
	}
}

// enter lets a promise outlive a crash, as its key does.
func (l *grantLog) enter(e *history.Event, longest time.Duration) {
	switch {
	case e.Op == history.Acquire && e.Type == history.Invoke:
		// Of the promises so far, only the last can be in force under a correct lock.
		l.asked[e.Worker] = asked{e.T, max(0, len(l.promises)-1)}
		delete(l.held, e.Worker)
	case e.Op == history.Release && e.Type == history.Invoke:
		for _, p := range l.held[e.Worker] {
			p.to = min(p.to, e.T)
		}
		delete(l.held, e.Worker)
	case e.Op == history.Acquire && e.Type == history.OK:
		l.held[e.Worker] = nil
		if e.HasUntil {
			e.Until = max(e.Until, l.earliestEnd(e, longest))
			l.promise(e)
		}
	case e.Op == history.Renew && e.Type == history.OK && e.HasUntil:
		if _, holding := l.held[e.Worker]; holding {
			l.promise(e)
		}
	}
}

func (l *grantLog) promise(e *history.Event) {
	if e.Until > e.T {
		p := &promised{e.T, e.Until}
		l.promises = append(l.promises, p)
		l.held[e.Worker] = append(l.held[e.Worker], p)
	}
}

func (l *grantLog) earliestEnd(grant *history.Event, longest time.Duration) time.Duration {
	request := l.asked[grant.Worker]
	// A pause between the invoke and the request would pass for validity.
	valid := min(grant.Until-request.at, longest)
	granted := request.at
	for _, p := range l.promises[request.first:] {
		if p.from >= granted+valid {
			break
		}
		granted = max(granted, min(p.to, grant.T))
	}
	return granted + valid
}
