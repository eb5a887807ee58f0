package checker

import (
	"cmp"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/lockbench/lockbench/history"
)

// tenure is a span in which one worker lays claim to a key. An acquire can be
// narrowed to its return and a release to its call, so both are points.
//
// Event i has rank 2i. A promise that runs out just before event i ends at 2i-1.
type tenure struct {
	from, to int64
	// first and last are the acquire or renewal that began it and that reaches furthest.
	first, last index
}

func rank(i index) int64 {
	if i == none {
		return never
	}
	return 2 * int64(i)
}

// clash is two tenures that overlap. The earlier is a.
type clash struct {
	a, b   tenure
	window *Window
}

func (l *ledger) checkExclusion() Finding {
	if l.acquires == 0 {
		return notApplicable("no lock was used")
	}
	c := l.firstClash(func(k *keyLedger, tenures []tenure) []tenure {
		for _, h := range k.holds {
			tenures = l.extend(tenures, tenure{rank(h.start), rank(h.end), h.start, h.start})
		}
		return tenures
	})
	if c != nil {
		return broken(l.exclusionWitness(c))
	}
	return Finding{Verdict: Held}
}

func (l *ledger) checkLease() Finding {
	switch {
	case l.acquires == 0:
		return notApplicable("no lock was used")
	case l.holds > 0 && !slices.ContainsFunc(l.keys, func(k *keyLedger) bool { return len(k.promises) > 0 }):
		return notApplicable("the lock does not say until when it is held")
	}
	c := l.firstClash(func(k *keyLedger, tenures []tenure) []tenure {
		for _, p := range k.promises {
			if e := &l.events[p.event]; e.Until > e.T {
				tenures = l.extend(tenures, tenure{rank(p.event), l.promiseEnd(e, k.holds[p.hold].end), p.event, p.event})
			}
		}
		return tenures
	})
	if c != nil {
		return broken(l.leaseWitness(c))
	}
	return Finding{Verdict: Held}
}

func (l *ledger) promiseEnd(e *history.Event, holdEnd index) int64 {
	if holdEnd != none && l.events[holdEnd].T < e.Until {
		return rank(holdEnd)
	}
	return rank(index(sort.Search(len(l.events), func(i int) bool { return l.events[i].T >= e.Until }))) - 1
}

// extend appends t, which begins after all the others. A worker that renews or
// re-enters does not clash with itself, so its overlapping tenures become one.
func (l *ledger) extend(tenures []tenure, t tenure) []tenure {
	if n := len(tenures); n > 0 {
		if last := &tenures[n-1]; t.from < last.to && l.events[last.first].Worker == l.events[t.first].Worker {
			if t.to >= last.to {
				last.to, last.last = t.to, t.last
			}
			return tenures
		}
	}
	return append(tenures, t)
}

// firstClash returns the earliest clash on any key, or nil.
func (l *ledger) firstClash(collect func(*keyLedger, []tenure) []tenure) *clash {
	var (
		first   *clash
		tenures []tenure
	)
	for _, k := range l.keys {
		tenures = collect(k, tenures[:0])
		if c := l.findClashOnAllCores(tenures); c != nil && (first == nil || c.b.from < first.b.from) {
			first = c
		}
	}
	return first
}

// findClashOnAllCores shares a long list out, in parts that overlap as windows do.
func (l *ledger) findClashOnAllCores(tenures []tenure) *clash {
	const leastPart = 1000
	size := max(leastPart, len(tenures)/runtime.GOMAXPROCS(0)+1)
	clashes := make([]*clash, len(tenures)/size+1)
	var parts sync.WaitGroup
	for i := range clashes {
		parts.Go(func() { clashes[i] = l.findClash(tenures[i*size : min((i+1)*size+1, len(tenures))]) })
	}
	parts.Wait()
	return cmp.Or(clashes...)
}

// findClash gives porcupine the tenures in windows that overlap by one. They are
// in order of their start, so they are all disjoint exactly when each is
// disjoint from the next, and every such pair shares a window.
func (l *ledger) findClash(tenures []tenure) *clash {
	window := &Window{Operations: make([]Operation, 0, min(windowSize, 2*len(tenures)))}
	const perWindow = windowSize / 2
	for start := 0; start < len(tenures); start += perWindow - 1 {
		part := tenures[start:min(start+perWindow, len(tenures))]
		if l.fill(window, part); window.legal() {
			continue
		}
		// Porcupine gets as far as the lock that another then breaks into.
		at := slices.Max(window.linearized()) / 2
		l.fill(window, part[max(0, at-2):at+2])
		return &clash{part[at], part[at+1], window.compact()}
	}
	return nil
}

func (l *ledger) fill(window *Window, tenures []tenure) {
	window.Operations = window.Operations[:0]
	for _, t := range tenures {
		worker := l.events[t.first].Worker
		window.Operations = append(window.Operations,
			Operation{Worker: worker, Action: lock, Call: t.from, Return: t.from},
			Operation{Worker: worker, Action: unlock, Call: t.to, Return: t.to})
	}
}
