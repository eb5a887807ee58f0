package checker

import (
	"fmt"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Exclusion is broken when two workers are inside one key's critical section at once.

func (l *ledger) noLock() string {
	if l.acquires == 0 {
		return "no lock was used"
	}
	return ""
}

func (l *ledger) checkExclusion() *Witness { return l.exclusionWitness(l.twoInside()) }

// twoInside returns the first clash of two holds, or nil. It looks only once.
func (l *ledger) twoInside() *clash {
	if l.inside == nil {
		l.inside = new(l.firstClash(func(h *hold) (int64, bool) { return l.rank(h.end), true }))
	}
	return *l.inside
}

// checkExclusionDuty ends each hold's claim at the moment from which it is
// excused. What still overlaps is a clash for which neither hold has an excuse.
func (l *ledger) checkExclusionDuty(kind Kind) *Witness {
	return l.exclusionWitness(l.firstClash(func(h *hold) (int64, bool) {
		excused := l.excusedFrom(h, kind)
		return min(l.rank(h.end), excused), excused > l.rank(h.start)
	}))
}

func (l *ledger) exclusionWitness(c *clash) *Witness {
	if c == nil {
		return nil
	}
	w := l.clashWitness(c)
	first, second, at := w.Workers[0], w.Workers[1], l.clock(w.From, w.At)
	if entry := l.rank(c.second.start); l.rank(c.first.start) == entry && l.rank(c.second.end) > entry {
		w.Sentence = fmt.Sprintf("%s and %s both got the lock at %s, and both were still inside afterwards", first, second, at(w.At))
		return w
	}
	story := append([]string{"got the lock at " + at(w.From)}, l.mishaps(first, c.first.start, c.second.start)...)
	w.Sentence = fmt.Sprintf("%s %s; %s got it at %s, while %[1]s was still inside", first, words.List("and", story...), second, at(w.At))
	return w
}
