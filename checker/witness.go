package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

func (l *ledger) clashWitness(c *clash) *Witness {
	a, b := &l.events[c.a.first], &l.events[c.b.first]
	return &Witness{Key: a.Key, Workers: []string{a.Worker, b.Worker}, From: a.T, At: b.T, Window: c.window}
}

func (l *ledger) exclusionWitness(c *clash) *Witness {
	w := l.clashWitness(c)
	first, second := w.Workers[0], w.Workers[1]
	w.Sentence = fmt.Sprintf("%s got the lock at %s%s; %s got it at %s, while %s was still inside",
		first, words.Duration(w.From), l.mishaps(first, c.a.first, c.b.first), second, words.Duration(w.At), first)
	return w
}

func (l *ledger) leaseWitness(c *clash) *Witness {
	w := l.clashWitness(c)
	until := "until it released it"
	if promised := l.events[c.a.last].Until; promised != history.UntilRelease {
		until = "until " + words.Duration(promised)
	}
	took := "got it"
	if l.events[c.b.first].Op == history.Renew {
		took = "renewed it as its own"
	}
	w.Sentence = fmt.Sprintf("%s was promised the lock from %s %s, but %s %s at %s",
		w.Workers[0], words.Duration(w.From), until, w.Workers[1], took, words.Duration(w.At))
	for i := c.b.first; i > c.a.first; i-- {
		e := &l.events[i]
		if e.Op != history.Key || e.Key != w.Key {
			continue
		}
		if change := e.Info(); change.Name == history.KeyDelete && e.Worker != w.Workers[0] {
			w.Sentence += fmt.Sprintf(", after a DEL from %s removed %s's key", e.Worker, w.Workers[0])
			if !slices.Contains(w.Workers, e.Worker) {
				w.Workers = append(w.Workers, e.Worker)
			}
		} else if change.Name == history.KeyLost {
			w.Sentence += fmt.Sprintf(", after %s lost the key", change.Node)
		} else if change.Name == history.KeyExpire {
			w.Sentence += fmt.Sprintf(", after the key expired on %s", change.Node)
		} else {
			continue
		}
		break
	}
	return w
}

func (l *ledger) stockWitness(k *keyLedger, m *miscount) *Witness {
	w := &Witness{Key: k.name, Window: m.window, From: l.events[m.invoke].T, At: l.when(m.entry)}
	involved := []entry{m.entry}
	switch {
	case m.overtaken != nil:
		involved = append(involved, *m.overtaken)
		w.Sentence = fmt.Sprintf("%s at %s; yet afterwards %s, so the stock went up",
			l.told(*m.overtaken), words.Duration(l.when(*m.overtaken)), l.told(m.entry))
	case m.sale && m.value == m.before && m.previous != nil && m.previous.sale:
		involved = append(involved, *m.previous)
		w.Sentence = l.soldTwice(k, m.entry, *m.previous)
	case m.value < 0 && m.before <= 0:
		w.Sentence = l.told(m.entry) + ", although the stock cannot fall below zero"
	case m.value > m.before || m.sale && m.value == m.before:
		w.Sentence = fmt.Sprintf("%s, although the stock began at %d", l.told(m.entry), l.stock[k.name])
	default:
		w.Sentence = fmt.Sprintf("%s, but no sale accounts for item %d", l.told(m.entry), m.before)
	}
	for _, e := range involved {
		w.From, w.At = min(w.From, l.events[l.entered(k, e)].T), max(w.At, l.when(e))
		if invoke := &l.events[e.invoke]; invoke.Op == history.Deduct && !slices.Contains(w.Workers, invoke.Worker) {
			w.Workers = append(w.Workers, invoke.Worker)
		}
	}
	return w
}

func (l *ledger) when(e entry) time.Duration { return l.events[max(e.invoke, e.answer)].T }

func (l *ledger) told(e entry) string {
	switch who := l.who(e); {
	case e.answer == none:
		return fmt.Sprintf("%s made a request of unknown outcome that would have to be the sale of item %d", who, e.value+1)
	case e.sale:
		return fmt.Sprintf("%s sold item %d, leaving %d", who, e.value+1, e.value)
	case l.events[e.answer].Op == history.Deduct:
		return who + ` was told "sold out"`
	default:
		return fmt.Sprintf("%s found %d left", who, e.value)
	}
}

// soldTwice tells a lost update from the side of the worker that read first.
func (l *ledger) soldTwice(k *keyLedger, stale, other entry) string {
	if l.entered(k, other) < l.entered(k, stale) {
		stale, other = other, stale
	}
	item, when, did := stale.value+1, "meanwhile", "sold"
	if l.entered(k, other) > stale.answer {
		when = "later"
	}
	if l.events[l.entered(k, other)].Op == history.Acquire {
		did = "held the lock and sold"
	}
	mishaps := l.mishapList(l.who(stale), l.entered(k, stale), stale.answer)
	steps := slices.Concat([]string{fmt.Sprintf("read %d", item)}, mishaps, []string{fmt.Sprintf("wrote %d", stale.value)})
	return fmt.Sprintf("%s %s; %s %s %s item %d", l.who(stale), words.List("and", steps...), when, l.who(other), did, item)
}

// entered is the event at which a request got its lock, or else its invoke.
func (l *ledger) entered(k *keyLedger, e entry) index {
	first, _ := slices.BinarySearchFunc(k.holds, e.invoke, func(h hold, i index) int { return cmp.Compare(h.start, i) })
	for _, h := range k.holds[first:] {
		if h.start > e.answer {
			break
		} else if l.events[h.start].Worker == l.who(e) {
			return h.start
		}
	}
	return e.invoke
}

func (l *ledger) holdFrom(acquire index) hold {
	holds := l.byName[l.events[acquire].Key].holds
	at, _ := slices.BinarySearchFunc(holds, acquire, func(h hold, i index) int { return cmp.Compare(h.start, i) })
	return holds[at]
}

// mishapList phrases the first faults that struck a worker or its server
// between two events: "froze for 15 s".
func (l *ledger) mishapList(worker string, from, to index) []string {
	var phrases []string
	first, _ := slices.BinarySearch(l.faults, from)
	for _, i := range l.faults[first:] {
		if i > to || len(phrases) == 2 {
			break
		}
		if e := &l.events[i]; e.Strikes(worker) && e.Info().Note != "" {
			phrases = append(phrases, e.Info().Note)
		}
	}
	return phrases
}

func (l *ledger) mishaps(worker string, from, to index) string {
	if phrases := l.mishapList(worker, from, to); len(phrases) > 0 {
		return " and " + words.List("and", phrases...)
	}
	return ""
}
