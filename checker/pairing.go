package checker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/history"
)

// The functions here enter one event in the ledger, or say how it contradicts
// those before it. Each looks only at the event's own worker, so the order of
// different workers' lines cannot matter.

var errNoTTL = errors.New(`the header gives no "ttl", without which the checker cannot tell when a lease has run out`)

// workerLedger holds a worker's unfinished calls and holds, for each key.
type workerLedger struct {
	open   map[string]*pending
	latest *pending
}

// pending is what one worker has begun on one key and not yet finished.
type pending struct {
	key *keyLedger
	// request, wait, holds and releases are places in the key's lists.
	request, wait   index
	holds, releases []index
	// audit is the invoke of an audit.
	audit index
	// refused says that the last acquire or release did not succeed. Code often releases even so.
	refused bool
}

func (p *pending) settled() bool {
	return p.request == none && p.wait == none && p.audit == none && len(p.holds)+len(p.releases) == 0 && !p.refused
}

func (l *ledger) pending(e *history.Event) *pending {
	w := l.workers[e.Worker]
	if w == nil {
		w = &workerLedger{open: map[string]*pending{}}
		l.workers[e.Worker] = w
	}
	if w.latest != nil && w.latest.key.name == e.Key {
		return w.latest
	}
	if w.latest != nil && w.latest.settled() {
		delete(w.open, w.latest.key.name)
	}
	if w.latest = w.open[e.Key]; w.latest == nil {
		w.latest = &pending{key: l.key(e.Key), request: none, wait: none, audit: none}
		w.open[e.Key] = w.latest
	}
	return w.latest
}

func (l *ledger) key(name string) *keyLedger {
	k := l.byName[name]
	if k == nil {
		k = &keyLedger{name: name}
		l.byName[name] = k
		l.keys = append(l.keys, k)
	}
	return k
}

func (l *ledger) enter(i index) error {
	if l.op(i) == history.Command { // Most events are, and need no unpacking.
		return nil
	}
	switch e := l.event(i); e.Op {
	case history.Deduct:
		return l.deduct(i, &e, l.pending(&e))
	case history.Acquire:
		return l.acquire(i, &e, l.pending(&e))
	case history.Renew:
		return l.renew(i, &e, l.pending(&e))
	case history.Release:
		return l.release(i, &e, l.pending(&e))
	case history.Audit:
		return l.audit(i, &e, l.pending(&e))
	case history.Probe:
		l.probe(i)
	case history.Crash:
		l.crash(i)
	case history.Abort:
		l.aborted = i
	case history.Stall:
		l.stalls = append(l.stalls, i)
	case history.Link:
		l.links = append(l.links, i)
	case history.Fault:
		if e.Type == history.Fail {
			l.unfired = append(l.unfired, i)
		} else {
			l.faults = append(l.faults, i)
		}
	case history.Read, history.Command, history.Key:
	}
	return nil
}

func noInvoke(e *history.Event) error {
	return fmt.Errorf("%q gets an answer to %s on %q with no invoke before it", e.Worker, e.Op, e.Key)
}

func (l *ledger) stillOpen(e *history.Event, earlier index) error {
	return fmt.Errorf("%q invokes %s on %q again, but its call on line %d has no answer", e.Worker, e.Op, e.Key, l.line(earlier))
}

func (l *ledger) requireStock(e *history.Event) error {
	if len(l.Stock) == 0 {
		return fmt.Errorf(`the header has no "stock", so this %s cannot be checked: add "stock":{%q:N} with the initial stock`, e.Op, e.Key)
	}
	if _, ok := l.Stock[e.Key]; !ok {
		return fmt.Errorf("the header gives no stock for %q", e.Key)
	}
	return nil
}

func (l *ledger) deduct(i index, e *history.Event, p *pending) error {
	k := p.key
	if e.Type == history.Invoke {
		if p.request != none {
			return l.stillOpen(e, k.requests[p.request].invoke)
		}
		r := request{call: call{i, none}, outcome: history.Info, ended: none, firstHold: none, lastHold: none}
		if len(p.holds) > 0 {
			r.firstHold, r.lastHold = p.holds[0], p.holds[0]
		}
		p.request, k.requests = index(len(k.requests)), add(l, i, k.requests, r)
		l.requests++
		return l.requireStock(e)
	}
	if p.request == none {
		return noInvoke(e)
	}
	r := &k.requests[p.request]
	r.answer, r.ended, r.outcome = i, i, e.Type
	p.request, p.refused = none, false
	return nil
}

func (l *ledger) acquire(i index, e *history.Event, p *pending) error {
	k := p.key
	r := &request{}
	if p.request != none {
		r = &k.requests[p.request]
	}
	if e.Type == history.Invoke {
		if p.wait != none {
			return l.stillOpen(e, k.waits[p.wait].invoke)
		}
		p.wait, k.waits = index(len(k.waits)), add(l, i, k.waits, call{i, none})
		l.acquires++
		// Should its answer never come, a request that never got its lock has sold nothing.
		if r.firstHold == none {
			r.outcome = history.Fail
		}
		return nil
	}
	if p.wait == none {
		return noInvoke(e)
	}
	wait := &k.waits[p.wait]
	wait.answer, p.wait, p.refused = i, none, e.Type != history.OK
	if p.refused {
		return nil
	}
	h := index(len(k.holds))
	k.holds = add(l, i, k.holds, hold{invoke: wait.invoke, start: i, end: none, promise: none, release: none})
	p.holds = append(p.holds, h)
	l.holds++
	if r.outcome, r.lastHold = history.Info, h; r.firstHold == none {
		r.firstHold = h
	}
	return l.promise(i, e, k, h)
}

func (l *ledger) promise(i index, e *history.Event, k *keyLedger, at index) error {
	h := &k.holds[at]
	if !e.HasUntil {
		return nil
	}
	k.promises = add(l, i, k.promises, promise{i, at})
	if e.Until > e.T && (h.promise == none || e.Until > l.event(h.promise).Until) {
		h.promise = i
	}
	return l.checkUnits(e)
}

// findHold returns the place in p.holds of the hold that e refers to, or -1.
func (l *ledger) findHold(e *history.Event, p *pending) int {
	for at, h := range slices.Backward(p.holds) {
		if e.Hold == 0 {
			return at
		} else if id := l.event(p.key.holds[h].start).Hold; id == 0 || id == e.Hold {
			return at
		}
	}
	return -1
}

// renew ignores the renewal of a hold that has ended. Its invoke is optional.
func (l *ledger) renew(i index, e *history.Event, p *pending) error {
	if k := p.key; e.Type == history.OK {
		if at := l.findHold(e, p); at >= 0 {
			return l.promise(i, e, k, p.holds[at])
		} else if len(k.holds) == 0 {
			k.earlyRenewals = append(k.earlyRenewals, i)
		}
	}
	return nil
}

// checkEarlyRenewals refuses a renewal that came before every acquire of its key.
// It must wait for the whole history, because an acquire at the same time may be
// on a later line.
func (l *ledger) checkEarlyRenewals() error {
	for _, k := range l.keys {
		for _, i := range k.earlyRenewals {
			first := slices.IndexFunc(k.holds, func(h hold) bool { return l.rank(h.start) > l.rank(i) || !l.precedes(i, h.start) })
			if first < 0 || l.precedes(i, k.holds[first].start) {
				return &history.LineError{Line: l.line(i), Err: fmt.Errorf("%q renews %q, which nobody has acquired", l.worker(i), k.name)}
			}
		}
	}
	return nil
}

func (l *ledger) release(i index, e *history.Event, p *pending) error {
	k := p.key
	if e.Type != history.Invoke {
		if len(p.releases) == 0 {
			return noInvoke(e)
		}
		k.releases[p.releases[0]].answer = i
		p.releases = slices.Delete(p.releases, 0, 1)
		// A release that did not succeed may be tried again.
		p.refused = e.Type != history.OK
		return nil
	}
	r := release{call{i, none}, i}
	if at := l.findHold(e, p); at >= 0 {
		h := &k.holds[p.holds[at]]
		h.end, h.release, r.since = i, index(len(k.releases)), h.invoke
		p.holds = slices.Delete(p.holds, at, at+1)
	} else if !p.refused {
		return fmt.Errorf("%q releases %q, which it does not hold", e.Worker, e.Key)
	}
	if p.request != none {
		r.since = k.requests[p.request].invoke
	}
	p.releases, k.releases = append(p.releases, index(len(k.releases))), add(l, i, k.releases, r)
	return nil
}

func (l *ledger) crash(i index) {
	w := l.workers[l.worker(i)]
	if w == nil {
		return
	}
	for _, p := range w.open {
		k := p.key
		for _, h := range p.holds {
			k.holds[h].end = i
		}
		for _, r := range p.releases {
			k.releases[r].answer = i
		}
		if p.wait != none {
			k.waits[p.wait].answer = i
		}
		if p.request != none {
			k.requests[p.request].ended = i
		}
	}
	delete(l.workers, l.worker(i))
}

// audit treats an audit with no invoke as taking no time.
func (l *ledger) audit(i index, e *history.Event, p *pending) error {
	if e.Type == history.Invoke {
		if p.audit != none {
			return l.stillOpen(e, p.audit)
		}
		p.audit = i
		return nil
	}
	if e.Type == history.OK {
		audit := call{p.audit, i}
		if audit.invoke == none {
			audit.invoke = i
		}
		p.key.audits = append(p.key.audits, audit)
	}
	p.audit = none
	return l.requireStock(e)
}

// probe treats a probe with no invoke as taking no time. A probe outlasts its
// worker's crash, because the harness kills a probe that hangs and then fails it.
func (l *ledger) probe(i index) {
	e := l.event(i)
	at, open := l.probing[e.Worker]
	if !open || e.Type == history.Invoke {
		at, l.probes = index(len(l.probes)), append(l.probes, call{i, none})
	}
	if e.Type == history.Invoke {
		l.probing[e.Worker] = at
	} else {
		l.probes[at].answer = i
		delete(l.probing, e.Worker)
	}
}
