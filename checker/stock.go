package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/history"
)

// entry is a sale, a sold-out answer or an audit, with the stock that it leaves or sees.
type entry struct {
	call
	value int64
	sale  bool
}

// miscount is the first entry that a correct counter could not have given.
type miscount struct {
	entry
	// before is the stock up to it, and previous the entry that left it so, if any.
	before   int64
	previous *entry
	// overtaken is set when the values fit but the times do not: it must come
	// after the entry, yet it was answered before the entry was invoked.
	overtaken *entry
	window    *Window
}

func (l *ledger) checkStock() (Finding, Counts) {
	if len(l.stock) == 0 {
		return notApplicable("the history gives no initial stock"), Counts{}
	}
	var (
		counts    Counts
		witness   *Witness
		unaudited string
		used      bool
	)
	for _, k := range l.keys {
		if len(k.requests)+len(k.audits) == 0 {
			continue
		}
		used = true
		known, maybe := l.entries(k)
		audited := k.auditedLast()
		l.count(k, known, len(maybe), audited, &counts)
		if !audited && unaudited == "" {
			unaudited = k.name
		}
		if m := l.findMiscount(l.stock[k.name], known, maybe); m != nil {
			if w := l.stockWitness(k, m); witness == nil || w.At < witness.At {
				witness = w
			}
		}
	}
	switch {
	case witness != nil:
		return broken(witness), counts
	case !used && l.acquires == 0:
		return unknown("the history has a stock but no events: it may be cut short"), counts
	case !used:
		return notApplicable("the history has no deductions"), counts
	case unaudited != "":
		return unknown(fmt.Sprintf("%s has no audit after its last deduction: the history may be cut short", unaudited)), counts
	}
	return Finding{Verdict: Held}, counts
}

// auditedLast reports whether an audit ends after every request has begun and
// every answer has been given.
func (k *keyLedger) auditedLast() bool {
	if len(k.audits) == 0 {
		return false
	}
	last := k.audits[len(k.audits)-1].answer
	return !slices.ContainsFunc(k.requests, func(r request) bool {
		return r.outcome == history.OK && r.answer > last || r.outcome == history.Info && r.invoke > last
	})
}

// entries returns what is known of the counter, in the only order that it could
// have happened: a falling value, each sale before the reads that see it. Reads
// of one value commute, and go by invoke, which never puts one after another
// that it preceded. It also returns the invokes of the unknown outcomes, in order.
func (l *ledger) entries(k *keyLedger) (known []entry, maybe []index) {
	known = make([]entry, 0, len(k.requests)+len(k.audits))
	for _, r := range k.requests {
		switch r.outcome {
		case history.Info:
			maybe = append(maybe, r.invoke)
		case history.OK:
			e := entry{call: r.call}
			if answer := &l.events[r.answer]; answer.Sold {
				e.value, e.sale = answer.Left, true
			}
			known = append(known, e)
		}
	}
	for _, audit := range k.audits {
		known = append(known, entry{call: audit, value: l.events[audit.answer].Left})
	}
	slices.SortFunc(known, func(a, b entry) int {
		switch {
		case a.value != b.value:
			return cmp.Compare(b.value, a.value)
		case a.sale && b.sale:
			return cmp.Compare(a.answer, b.answer)
		case a.sale:
			return -1
		case b.sale:
			return 1
		}
		return cmp.Compare(a.invoke, b.invoke)
	})
	return known, maybe
}

func (l *ledger) count(k *keyLedger, known []entry, maybe int, audited bool, counts *Counts) {
	var sales int64
	for _, e := range known {
		if e.sale {
			sales++
		}
	}
	initial := l.stock[k.name]
	counts.Oversold += max(0, sales-initial)
	if audited {
		gone := initial - l.events[k.audits[len(k.audits)-1].answer].Left
		counts.LostUpdates += max(0, sales-gone)
		counts.Vanished += max(0, gone-sales-int64(maybe))
	}
}

// findMiscount cuts the counter's history by value and not by time, so its
// windows stay small however busy the key is. A value that no sale claims must
// be the work of an unknown outcome. The highest such value goes to the earliest
// invoke, which constrains the rest least; outcomes left over never took effect.
func (l *ledger) findMiscount(initial int64, known []entry, maybe []index) *miscount {
	var (
		window = Window{Initial: initial}
		stock  = initial
		// The first entry of each window is the barrier: the entry with the
		// latest invoke so far, which everything after it must not precede.
		entries  = append(make([]entry, 0, windowSize), entry{call: call{0, none}})
		previous *entry
	)
	for len(known) > 0 {
		next := known[0]
		needed := next.value
		if next.sale {
			needed++
		}
		if stock > max(needed, 0) && len(maybe) > 0 {
			next, maybe = entry{call{maybe[0], none}, stock - 1, true}, maybe[1:]
		} else {
			known = known[1:]
		}
		entries, stock = append(entries, next), next.value
		if len(entries) < windowSize && len(known) > 0 {
			continue
		}
		if l.fillCounter(&window, entries); !window.legal() {
			return l.locate(&window, entries, previous)
		}
		latest := slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.invoke, b.invoke) })
		entries, window.Initial, previous = append(entries[:0], latest), stock, new(next)
	}
	return nil
}

func (l *ledger) fillCounter(window *Window, entries []entry) {
	window.Operations = append(window.Operations[:0],
		Operation{Action: barrier, Value: window.Initial, Call: rank(entries[0].invoke), Return: never})
	for turn, e := range entries[1:] {
		op := Operation{Worker: l.who(e), Action: see, Value: e.value, Turn: turn + 1, Call: rank(e.invoke), Return: rank(e.answer)}
		if e.sale {
			op.Action = sell
		}
		window.Operations = append(window.Operations, op)
	}
}

func (l *ledger) who(e entry) string {
	if invoke := &l.events[e.invoke]; invoke.Op == history.Deduct {
		return invoke.Worker
	}
	return "the audit"
}

// locate reads the cause off the point at which porcupine got stuck, and trims
// the window to the entries around it.
func (l *ledger) locate(window *Window, entries []entry, previous *entry) *miscount {
	at := len(window.linearized())
	m := &miscount{entry: entries[at], before: window.Initial, previous: previous}
	if at > 1 {
		m.before, m.previous = entries[at-1].value, &entries[at-1]
	}
	end := at
	if window.Operations[at].follows(m.before) || at == 0 {
		end += 1 + slices.IndexFunc(entries[at+1:], func(e entry) bool { return rank(e.answer) < rank(m.invoke) })
		m.overtaken = &entries[end]
	}
	start := max(1, at-3)
	shown := Window{Initial: window.Operations[start-1].Value}
	l.fillCounter(&shown, append([]entry{entries[0]}, entries[start:end+1]...))
	m.window = shown.compact()
	return m
}
