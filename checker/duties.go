package checker

import (
	"slices"
	"sort"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Kind is the sort of lock that a strategy claims to be, which decides its duties.
type Kind string

// The kinds.
const (
	Fixed    Kind = "fixed"     // a lease that is never renewed
	Renewing Kind = "renewing"  // a lease that is renewed while it is held
	Fenced   Kind = "fenced"    // a lease whose stale holders the store refuses
	LockFree Kind = "lock-free" // no lock at all
)

// Kinds lists every kind.
var Kinds = []Kind{Fixed, Renewing, Fenced, LockFree}

// GuardsStore reports whether a kind keeps the stock right without trusting a lock.
func (k Kind) GuardsStore() bool { return k == Fenced || k == LockFree }

func (k Kind) hasExcuses() bool { return k == Fixed || k == Renewing }

// CheckDuties is Check for the duties of a kind. Every lease loses exclusion under
// a long enough pause, so to report that is to find no bug. For each property,
// CheckDuties reports the first violation that has no excuse. A property that the
// kind does not owe is n/a, and the counts are zero unless stock is broken.
//
// The excuses of Fixed and Renewing need the history's TTL.
func CheckDuties(h *history.History, kind Kind) (Report, error) {
	if !slices.Contains(Kinds, kind) {
		return Report{}, words.Unknown("kind", string(kind), Kinds)
	}
	if kind.hasExcuses() && h.TTL <= 0 {
		return Report{}, &history.LineError{Line: 1, Err: errNoTTL}
	}
	report, err := check(h, kind)
	if report.Findings[Stock].Verdict != Broken {
		report.Counts = Counts{}
	}
	return report, err
}

// DescribeDuties says what CheckDuties asks of a kind.
func DescribeDuties(kind Kind) string {
	const all = "progress and handoff under every fault; lease unless a node loses the key; exclusion and stock too, except for a hold that "
	const store = ", or a write that a fault on the link to the store delays"
	switch kind {
	case Fixed:
		return all + "lasts half the TTL or more" + store
	case Renewing:
		return all + "faults hinder for a third of the TTL or fail twice" + store
	case Fenced:
		return "stock, progress and handoff under every fault that leaves the store its data"
	default:
		return "stock and progress under every fault that leaves the store its data"
	}
}

// A hold's window runs from the start of its lease to the moment of a clash. It
// only grows, so a hold that has an excuse at one moment keeps it.

// excusedFrom returns the rank from which a hold's clashes are excused, or never.
func (l *ledger) excusedFrom(h *hold, kind Kind) int64 {
	start := l.leaseStart(h)
	switch {
	case l.forgotten(h):
		return l.rankBefore(l.time(h.start))
	case kind == Fixed:
		return l.rankBefore(after(start, (l.TTL+1)/2))
	}
	t := l.troubleOf(l.worker(h.start))
	return l.rankBefore(min(t.hinderedFor((l.TTL+2)/3, span{start, l.endTime(h.end)}), t.secondFailure(start)))
}

// leaseStart returns when Redis may have begun to count a hold's lease. The
// acquire's promise tells. Without one, it is before any trouble that may have
// kept the winning attempt's reply waiting.
func (l *ledger) leaseStart(h *hold) time.Duration {
	acquired := l.event(h.start)
	if expires(acquired) {
		return min(acquired.T, acquired.Until-l.TTL)
	}
	if chain := l.troubleOf(acquired.Worker).chained.since(acquired.T - l.settling()); len(chain) > 0 {
		return max(l.time(h.invoke), min(acquired.T, chain[0].from))
	}
	return acquired.T
}

func expires(acquired history.Event) bool {
	return acquired.HasUntil && acquired.Until != history.UntilRelease
}

// forgotten reports whether a node lost keys at some time from the start of a hold's lease to its end.
func (l *ledger) forgotten(h *hold) bool {
	// The node may have lost the key while the reply that granted it was on its way.
	losses := l.forgetful().since(max(l.time(h.invoke), l.leaseStart(h)-l.settling()))
	return len(losses) > 0 && losses[0].from <= l.endTime(h.end)
}

// hinderedFor returns the moment at which trouble has covered so much of a window, or forever.
func (t *trouble) hinderedFor(total time.Duration, window span) time.Duration {
	for _, s := range t.hindered.since(window.from) {
		if s.from > window.to {
			break
		}
		from := max(s.from, window.from)
		if enough := after(from, total); enough <= s.to {
			return enough
		}
		total -= s.to - from
	}
	return forever
}

// secondFailure returns the moment from which two failures have fallen in a window
// that begins at start, or forever. Each can cost one renewal, however short it is,
// and a watchdog has only one to spare.
func (t *trouble) secondFailure(start time.Duration) time.Duration {
	if i := sort.Search(len(t.failures), func(i int) bool { return t.failures[i].twoUntil >= start }); i < len(t.failures) {
		return t.failures[i].from
	}
	return forever
}
