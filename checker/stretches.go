package checker

import (
	"cmp"
	"slices"
	"sort"

	"github.com/lockbench/lockbench/history"
)

// After an excused clash, or a write that a fault made late, the stock may be any
// number. The functions here cut such times out of a key's history, so that the
// stretches before, between and after them can each be held to a correct counter.

// taint is the ranks between which the stock may go wrong with an excuse.
type taint struct{ from, to int64 }

// lateWrites returns the times at which a fault may have made a write land late.
func (l *ledger) lateWrites() []taint {
	var taints []taint
	l.eachFault(func(e history.Event) {
		if s := lasts(e); hindersStore(e) {
			taints = append(taints, taint{l.rankBefore(s.from), l.rankBefore(after(s.to, l.settling()+1))})
		}
	})
	return taints
}

// excusedClashes returns the moments at which a hold began to clash with an excuse.
func (l *ledger) excusedClashes(k *keyLedger, kind Kind) []taint {
	var (
		taints []taint
		// longest is the hold that ends last, of those before the current one.
		longest *hold
	)
	clashes := func(first, second *hold) bool {
		return l.worker(first.start) != l.worker(second.start) && l.rank(second.start) < l.rank(first.end)
	}
	for i := range k.holds {
		h := &k.holds[i]
		start, excused := l.rank(h.start), l.excusedFrom(h, kind)
		if excused <= start && longest != nil && clashes(longest, h) {
			taints = append(taints, taint{start, start})
		}
		later := k.holds[i+1:]
		later = later[sort.Search(len(later), func(j int) bool { return l.rank(later[j].start) >= excused }):]
		for j := 0; j < len(later) && l.rank(later[j].start) < l.rank(h.end); j++ {
			if entry := l.rank(later[j].start); clashes(h, &later[j]) {
				taints = append(taints, taint{entry, entry})
				break
			}
		}
		if longest == nil || l.rank(h.end) > l.rank(longest.end) {
			longest = h
		}
	}
	return taints
}

// unexcusedStretches cuts the taints out of a key's history.
func (l *ledger) unexcusedStretches(k *keyLedger, taints []taint) []counting {
	slices.SortFunc(taints, func(a, b taint) int { return cmp.Compare(a.from, b.from) })
	// The last stretch runs to the end, as if a taint followed the history.
	taints = append(taints, taint{never, never})
	requests := slices.DeleteFunc(slices.Clone(k.requests), func(r request) bool { return r.outcome == history.Fail })
	slices.SortFunc(requests, func(a, b request) int { return cmp.Compare(k.section(&a).invoke, k.section(&b).invoke) })
	var (
		stretches []counting
		audits    = k.audits
		// tainted is the rank up to which the stock is in doubt, once a taint has begun.
		tainted  int64
		pristine = true
	)
	for _, t := range taints {
		// A request that enters while the stock is in doubt prolongs the doubt.
		for ; !pristine && len(requests) > 0 && l.rank(k.section(&requests[0]).invoke) <= tainted; requests = requests[1:] {
			tainted = max(tainted, l.settled(k, &requests[0]))
		}
		n := sort.Search(len(requests), func(i int) bool { return l.rank(k.section(&requests[i]).invoke) >= t.from })
		entering := requests[:n]
		requests = requests[n:]
		n = sort.Search(len(audits), func(i int) bool { return l.rank(audits[i].answer) >= t.from })
		if c, ok := l.stretch(k, entering, audits[:n], pristine, t.from); ok {
			stretches = append(stretches, c)
		}
		audits = audits[n:]

		if pristine {
			tainted, pristine = t.to, false
		}
		tainted = max(tainted, t.to)
		for i := range entering {
			if l.rank(k.section(&entering[i]).answer) >= t.from {
				tainted = max(tainted, l.settled(k, &entering[i]))
			}
		}
	}
	return stretches
}

// settled returns the rank by which a request's write has landed, if it ever does.
// A write of unknown outcome may still be on its way when the request leaves.
func (l *ledger) settled(k *keyLedger, r *request) int64 {
	left := k.section(r).answer
	if r.outcome == history.OK || left == none {
		return l.rank(left)
	}
	return l.rankBefore(after(l.time(left), l.settling()+1))
}

// stretch makes a counting of the requests that enter between two taints, the
// second of which begins at end. The first stretch starts from the header's stock.
// A later one starts from the first read of the stock, and there is none without.
func (l *ledger) stretch(k *keyLedger, requests []request, audits []call, first bool, end int64) (counting, bool) {
	c := counting{initial: l.Stock[k.name], read: none, partial: end != never}
	if !first {
		if c.read = l.firstRead(k, requests, end); c.read == none {
			return c, false
		}
		c.initial = l.event(c.read).Left
	}
	for i := range requests {
		r := &requests[i]
		switch left := k.section(r).answer; {
		case c.partial && l.rank(left) >= end:
			// It was still inside when the taint began, and may have sold before that.
			c.maybe = append(c.maybe, r.invoke)
		case r.outcome == history.Info || left == none || left > c.read:
			l.addRequest(&c, r)
		}
	}
	slices.Sort(c.maybe)
	for _, audit := range audits {
		if audit.invoke > c.read {
			l.addAudit(&c, audit)
		}
	}
	return c, true
}

// firstRead returns the first read of the stock before end by one of the requests, or none.
func (l *ledger) firstRead(k *keyLedger, requests []request, end int64) index {
	if len(requests) == 0 {
		return none
	}
	for i := k.section(&requests[0]).invoke; int(i) < l.Events.Len() && l.rank(i) < end; i++ {
		if e := l.event(i); e.Op == history.Read && e.Type == history.OK && e.Key == k.name && e.Left >= 0 {
			return i
		}
	}
	return none
}
