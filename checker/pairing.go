package checker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/history"
)

// The functions here enter one event in the ledger, or say how it contradicts those before it.

func noInvoke(e *history.Event) error {
	return fmt.Errorf("%q gets an answer to %s on %q with no invoke before it", e.Worker, e.Op, e.Key)
}

func (l *ledger) stillOpen(e *history.Event, earlier index) error {
	return fmt.Errorf("%q invokes %s on %q again, but its call on line %d has no answer", e.Worker, e.Op, e.Key, l.line(earlier))
}

func (l *ledger) requireStock(key string) error {
	if _, ok := l.stock[key]; !ok && len(l.stock) > 0 {
		return fmt.Errorf("the header gives no stock for %q", key)
	}
	return nil
}

func (l *ledger) deduct(i index, b *business) error {
	e, k := &l.events[i], b.key
	if e.Type == history.Invoke {
		if b.request != none {
			return l.stillOpen(e, k.requests[b.request].invoke)
		}
		b.request, b.hadLock = index(len(k.requests)), len(b.holds) > 0
		k.requests = append(k.requests, request{call{i, none}, history.Info, none})
		l.requests++
		return l.requireStock(e.Key)
	}
	if b.request == none {
		return noInvoke(e)
	}
	r := &k.requests[b.request]
	r.answer, r.ended, r.outcome = i, i, e.Type
	b.request, b.refused = none, false
	if e.Type == history.OK {
		l.served++
	} else if note := e.Info().Note; note != "" {
		l.lastFailure = note
	}
	return nil
}

// assume sets what an open request counts as should its answer never come: one
// that is still waiting for its first lock has certainly sold nothing.
func (b *business) assume(outcome history.Type) {
	if b.request != none {
		b.key.requests[b.request].outcome = outcome
	}
}

func (l *ledger) acquire(i index, b *business) error {
	e, k := &l.events[i], b.key
	if e.Type == history.Invoke {
		if b.acquiring != none {
			return l.stillOpen(e, b.acquiring)
		}
		b.acquiring = i
		if !b.hadLock {
			b.assume(history.Fail)
		}
		l.acquires++
		return nil
	}
	if b.acquiring == none {
		return noInvoke(e)
	}
	b.acquiring, b.refused = none, e.Type != history.OK
	if b.refused {
		return nil
	}
	b.assume(history.Info)
	b.hadLock = true
	b.holds = append(b.holds, index(len(k.holds)))
	k.holds = append(k.holds, hold{i, none})
	if e.HasUntil {
		k.promises = append(k.promises, promise{i, index(len(k.holds) - 1)})
	}
	l.holds++
	return nil
}

// findHold returns the place in b.holds of the hold that e refers to, or -1.
func (l *ledger) findHold(e *history.Event, b *business) int {
	for at, h := range slices.Backward(b.holds) {
		if id := l.events[b.key.holds[h].start].Hold; e.Hold == 0 || id == 0 || id == e.Hold {
			return at
		}
	}
	return -1
}

// renew ignores the renewal of a hold that has ended. Its invoke is optional.
func (l *ledger) renew(i index, b *business) error {
	if e := &l.events[i]; e.Type == history.OK {
		if at := l.findHold(e, b); at >= 0 {
			b.key.promises = append(b.key.promises, promise{i, b.holds[at]})
		} else if len(b.key.holds) == 0 {
			return fmt.Errorf("%q renews %q, which nobody has acquired", e.Worker, e.Key)
		}
	}
	return nil
}

func (l *ledger) release(i index, b *business) error {
	e := &l.events[i]
	if e.Type != history.Invoke {
		if b.releases == 0 {
			return noInvoke(e)
		}
		b.releases--
		// A release that did not succeed may be tried again.
		b.refused = e.Type != history.OK
		return nil
	}
	at := l.findHold(e, b)
	if at < 0 && !b.refused {
		return fmt.Errorf("%q releases %q, which it does not hold", e.Worker, e.Key)
	} else if at >= 0 {
		b.key.holds[b.holds[at]].end = i
		b.holds = slices.Delete(b.holds, at, at+1)
	}
	b.releases++
	return nil
}

func (l *ledger) crash(i index) {
	w := l.workers[l.events[i].Worker]
	if w == nil {
		return
	}
	for _, b := range w.open {
		for _, h := range b.holds {
			b.key.holds[h].end = i
		}
		if b.request != none {
			b.key.requests[b.request].ended = i
		}
	}
	delete(l.workers, l.events[i].Worker)
}

// audit treats an audit with no invoke as taking no time.
func (l *ledger) audit(i index) error {
	e := &l.events[i]
	k := l.key(e.Key)
	if e.Type == history.Invoke {
		if k.auditing != none {
			return errors.New("an audit of this key is already under way")
		}
		k.auditing = i
		return nil
	}
	if e.Type == history.OK {
		audit := call{k.auditing, i}
		if audit.invoke == none {
			audit.invoke = i
		}
		k.audits = append(k.audits, audit)
	}
	k.auditing = none
	return l.requireStock(e.Key)
}
