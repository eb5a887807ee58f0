package checker

import "github.com/lockbench/lockbench/history"

// index is an event's place in the history. Unlike its time, it is unique.
type index = int32

const none index = -1

// ledger is a history with each call paired to its answer.
type ledger struct {
	events []history.Event
	stock  map[string]int64
	// keys are in order of first use.
	keys    []*keyLedger
	byName  map[string]*keyLedger
	workers map[string]*workerLedger

	faults, unfired, probes []index
	aborted                 index

	requests, served, acquires, holds int
	lastFailure                       string
}

type keyLedger struct {
	name     string
	holds    []hold
	promises []promise
	requests []request
	audits   []call
	// auditing is the invoke of an audit that has no answer yet.
	auditing index
}

// call runs from an invoke to its answer, which is none if it never came.
type call struct{ invoke, answer index }

// hold runs from an acquire's return to the release call or crash, if any.
type hold struct{ start, end index }

// promise is an acquire or a renewal that has an "until".
type promise struct{ event, hold index }

type request struct {
	call
	// outcome is OK, Fail or Info, even for a request that has no answer.
	outcome history.Type
	// ended is the answer, or the crash that took its place.
	ended index
}

// workerLedger holds a worker's unfinished business, for each key.
type workerLedger struct {
	open   map[string]*business
	latest *business
}

type business struct {
	key *keyLedger
	// request is an index into key.requests, and holds are indices into key.holds.
	request   index
	holds     []index
	acquiring index
	releases  int
	// refused says that the last acquire did not succeed. Code often releases even so.
	refused bool
	// hadLock says that the open request has held the lock.
	hadLock bool
}

func readLedger(h *history.History) (*ledger, error) {
	l := &ledger{
		events: h.Events, stock: h.Stock, aborted: none,
		byName: map[string]*keyLedger{}, workers: map[string]*workerLedger{},
	}
	for i := range h.Events {
		if err := l.enter(index(i)); err != nil {
			return nil, &history.LineError{Line: l.line(index(i)), Err: err}
		}
	}
	return l, nil
}

// line is where an event stands in its file, or would if it were written.
func (l *ledger) line(i index) int {
	if line := l.events[i].Line; line > 0 {
		return int(line)
	}
	return int(i) + 2
}

func (l *ledger) enter(i index) error {
	switch e := &l.events[i]; e.Op {
	case history.Deduct:
		return l.deduct(i, l.business(e))
	case history.Acquire:
		return l.acquire(i, l.business(e))
	case history.Renew:
		return l.renew(i, l.business(e))
	case history.Release:
		return l.release(i, l.business(e))
	case history.Audit:
		return l.audit(i)
	case history.Crash:
		l.crash(i)
	case history.Probe:
		l.probes = append(l.probes, i)
	case history.Abort:
		l.aborted = i
	case history.Fault:
		if e.Type == history.Fail {
			l.unfired = append(l.unfired, i)
		} else {
			l.faults = append(l.faults, i)
		}
	case history.Read, history.Command, history.Key, history.Stall, history.Link:
	}
	return nil
}

func (l *ledger) key(name string) *keyLedger {
	k := l.byName[name]
	if k == nil {
		k = &keyLedger{name: name, auditing: none}
		l.byName[name] = k
		l.keys = append(l.keys, k)
	}
	return k
}

func (l *ledger) business(e *history.Event) *business {
	w := l.workers[e.Worker]
	if w == nil {
		w = &workerLedger{open: map[string]*business{}}
		l.workers[e.Worker] = w
	}
	if w.latest != nil && w.latest.key.name == e.Key {
		return w.latest
	}
	if w.latest != nil && w.latest.settled() {
		delete(w.open, w.latest.key.name)
	}
	if w.latest = w.open[e.Key]; w.latest == nil {
		w.latest = &business{key: l.key(e.Key), request: none, acquiring: none}
		w.open[e.Key] = w.latest
	}
	return w.latest
}

func (b *business) settled() bool {
	return b.request == none && b.acquiring == none && len(b.holds) == 0 && b.releases == 0 && !b.refused
}
