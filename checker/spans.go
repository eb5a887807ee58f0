package checker

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

// forever is later than any event.
const forever = time.Duration(math.MaxInt64)

// span is a stretch of time, both of its ends included.
type span struct{ from, to time.Duration }

// after returns the time d after t, without overflow.
func after(t, d time.Duration) time.Duration {
	if d <= 0 {
		return t
	}
	return min(t, forever-d) + d
}

// spans is a set of times, as disjoint spans in order.
type spans []span

// union sorts and joins spans in place. It also closes every gap of at most gap.
func union(list []span, gap time.Duration) spans {
	slices.SortFunc(list, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	joined := list[:0]
	for _, s := range list {
		if n := len(joined); n > 0 && s.from <= after(joined[n-1].to, gap) {
			joined[n-1].to = max(joined[n-1].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// since returns the spans that end at t or later.
func (s spans) since(t time.Duration) spans {
	return s[sort.Search(len(s), func(i int) bool { return s[i].to >= t }):]
}

// firstGap returns the first part of within that is longer than limit and that none of the sets touches.
func firstGap(within span, limit time.Duration, sets ...spans) (span, bool) {
	for from := within.from; within.to > after(from, limit); {
		next := span{within.to, within.to}
		for _, set := range sets {
			if rest := set.since(from + 1); len(rest) > 0 && rest[0].from < next.from {
				next = rest[0]
			}
		}
		if next.from > after(from, limit) {
			return span{from, next.from}, true
		}
		from = next.to
	}
	return span{}, false
}
