package checker

import (
	"cmp"
	"slices"
)

// Exclusion and lease ask the same question, whether two workers claim one key at
// once, and differ only in how long a hold's claim lasts.

// claim is the time for which a hold lays claim to its key.
type claim struct {
	// hold is a place in keyLedger.holds, and start the event at which that hold began.
	hold, start index
	// to is the rank at which the claim ends.
	to int64
}

// reach returns the rank at which a hold's claim ends, or false if it makes none.
type reach func(h *hold) (int64, bool)

// clash is two holds whose claims overlap. The first began no later than the second.
type clash struct {
	key           *keyLedger
	first, second *hold
	window        *Window
}

// firstClash returns the earliest clash on any key, or nil.
func (l *ledger) firstClash(end reach) *clash {
	var (
		first  *clash
		claims []claim
	)
	for _, k := range l.keys {
		claims = l.collect(claims[:0], k, end)
		at := l.findOverlap(claims)
		if at < 0 || first != nil && l.rank(claims[at+1].start) >= l.rank(first.second.start) {
			continue
		}
		window := &Window{}
		l.fill(window, claims[max(0, at-2):at+2])
		first = &clash{k, l.holdAt(k, claims[at], l.rank(claims[at+1].start), end), &k.holds[claims[at+1].hold], window.compact()}
	}
	return first
}

// collect lists a key's claims in the one order in which they could be disjoint.
// A worker that re-enters does not clash with itself, so its claims are joined.
func (l *ledger) collect(claims []claim, k *keyLedger, end reach) []claim {
	type stay struct {
		claim int
		// furthest is the hold that gives the claim its end.
		furthest *hold
	}
	claims = slices.Grow(claims, len(k.holds))
	stays := map[string]stay{}
	for i := range k.holds {
		h := &k.holds[i]
		to, ok := end(h)
		if !ok {
			continue
		}
		from, worker := l.rank(h.start), l.worker(h.start)
		last, ok := stays[worker]
		if ok && (from < claims[last.claim].to || from == claims[last.claim].to && h.start < last.furthest.end) {
			if c := &claims[last.claim]; to > c.to || to == c.to && h.end > last.furthest.end {
				c.to, stays[worker] = to, stay{last.claim, h}
			}
		} else {
			stays[worker], claims = stay{len(claims), h}, append(claims, claim{index(i), h.start, to})
		}
	}
	if !l.Simulated {
		// Of claims that begin at the same time, those that also end then can go first.
		slices.SortFunc(claims, func(a, b claim) int {
			return cmp.Or(cmp.Compare(l.rank(a.start), l.rank(b.start)), cmp.Compare(a.to, b.to), cmp.Compare(a.hold, b.hold))
		})
	}
	return claims
}

// holdAt returns the hold, of those joined in c, that still claims the key at a rank.
func (l *ledger) holdAt(k *keyLedger, c claim, rank int64, end reach) *hold {
	for i := c.hold; ; i++ {
		if h := &k.holds[i]; l.worker(h.start) == l.worker(c.start) {
			if to, ok := end(h); ok && to > rank {
				return h
			}
		}
	}
}

// findOverlap returns the first claim that overlaps the next, or -1. Claims in
// order are all disjoint exactly when each is disjoint from the next, so porcupine
// can take them in windows that share one claim.
func (l *ledger) findOverlap(claims []claim) int {
	const perWindow = windowSize / 2
	starts := func(yield func(int) bool) {
		for start := 0; start < len(claims)-1 && yield(start); {
			start += perWindow - 1
		}
	}
	start, window := firstIllegal(starts, func(window *Window, start int) {
		l.fill(window, claims[start:min(start+perWindow, len(claims))])
	})
	if window == nil {
		return -1
	}
	// Porcupine gets as far as the lock that another then breaks into.
	return start + slices.Max(window.linearized())/2
}

func (l *ledger) fill(window *Window, claims []claim) {
	window.Operations = slices.Grow(window.Operations[:0], 2*len(claims))
	for i, c := range claims {
		worker, from := l.worker(c.start), l.rank(c.start)
		window.Operations = append(window.Operations,
			Operation{Worker: worker, Action: lock, Turn: 2*i + 1, Call: from, Return: from},
			Operation{Worker: worker, Action: unlock, Turn: 2*i + 2, Call: c.to, Return: c.to})
	}
}

func (l *ledger) clashWitness(c *clash) *Witness {
	return &Witness{
		Key: c.key.name, Workers: []string{l.worker(c.first.start), l.worker(c.second.start)},
		From: l.time(c.first.start), At: l.time(c.second.start), Window: c.window,
	}
}
