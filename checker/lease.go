package checker

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/history"
)

// Lease is broken when two workers' promises overlap. A renewal that succeeds
// claims that its hold was never interrupted, so a promise that is still valid on
// arrival reaches back to the start of its hold.

func (l *ledger) noPromises() string {
	if l.holds > 0 && !slices.ContainsFunc(l.keys, func(k *keyLedger) bool { return len(k.promises) > 0 }) {
		return "the lock does not say until when it is held"
	}
	return l.noLock()
}

func (l *ledger) checkLease() *Witness {
	// A promise lies within its hold, so promises overlap only if holds do.
	if l.twoInside() == nil {
		return nil
	}
	return l.leaseWitness(l.firstClash(l.promisedUntil))
}

func (l *ledger) checkLeaseDuty(Kind) *Witness {
	return l.leaseWitness(l.firstClash(func(h *hold) (int64, bool) {
		to, ok := l.promisedUntil(h)
		return to, ok && !l.forgotten(h)
	}))
}

// promisedUntil is where a hold's promises run out, or its end cuts them short.
func (l *ledger) promisedUntil(h *hold) (int64, bool) {
	if h.promise == none {
		return 0, false
	}
	return min(l.rank(h.end), l.rankBefore(l.event(h.promise).Until)), true
}

// promiseBeyond returns a hold's first promise that was valid on arrival and
// reaches beyond an event.
func (l *ledger) promiseBeyond(k *keyLedger, h *hold, event index) index {
	return k.promises[slices.IndexFunc(k.promises, func(p promise) bool {
		e := l.event(p.event)
		return &k.holds[p.hold] == h && e.Until > max(e.T, l.time(event))
	})].event
}

func (l *ledger) leaseWitness(c *clash) *Witness {
	if c == nil {
		return nil
	}
	w := l.clashWitness(c)
	first, second, entry := w.Workers[0], w.Workers[1], c.second.start
	promised, intruded := l.promiseBeyond(c.key, c.first, entry), l.promiseBeyond(c.key, c.second, entry)
	until, entered := l.event(promised).Until, w.At
	w.At = l.time(max(promised, intruded))
	at := l.clock(w.From, entered, until, l.time(promised), l.time(intruded))

	took := fmt.Sprintf("%s got it at %s", second, at(entered))
	if intruded != entry {
		took += " and renewed it at " + at(l.time(intruded))
	}
	took += l.lossOfKey(w, c.first, entry)
	switch {
	case l.precedes(entry, promised):
		w.Sentence = fmt.Sprintf("%s got the lock at %s and %s; yet %[1]s renewed it at %[4]s, as if it had held it all along",
			first, at(w.From), took, at(l.time(promised)))
	case until == history.UntilRelease:
		w.Sentence = fmt.Sprintf("%s was promised the lock from %s until it released it, but %s", first, at(w.From), took)
	default:
		w.Sentence = fmt.Sprintf("%s was promised the lock from %s until %s, but %s", first, at(w.From), at(until), took)
	}
	return w
}

// lossOfKey tells what last became of a key that a hold had set in Redis before
// another worker's entry, and adds the worker that deleted it to the witness.
func (l *ledger) lossOfKey(w *Witness, h *hold, entry index) string {
	var (
		owner  = l.worker(h.start)
		owned  = map[string]bool{}
		loss   *history.Event
		phrase string
	)
	for i := h.invoke; i < entry; i++ {
		e := l.event(i)
		if e.Op != history.Key || e.Key != w.Key {
			continue
		}
		change := e.Info()
		switch {
		case change.Name == history.KeyExtend:
			continue
		case !owned[change.Node]:
		case change.Name == history.KeyDelete && e.Worker != owner && e.Worker != "":
			loss, phrase = &e, fmt.Sprintf(", after a DEL from %s removed %s's key", e.Worker, owner)
		case change.Name == history.KeyLost:
			loss, phrase = &e, fmt.Sprintf(", after %s lost the key", nodeName(e))
		case change.Name == history.KeyExpire && i > h.start:
			loss, phrase = &e, ", after the key expired on "+nodeName(e)
		}
		owned[change.Node] = change.Name == history.KeySet && e.Worker == owner
	}
	if loss != nil && loss.Info().Name == history.KeyDelete {
		w.include(loss.Worker)
	}
	return phrase
}
