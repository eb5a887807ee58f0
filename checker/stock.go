package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Stock is broken when no correct counter could have given the buyers' answers
// and the audits. counter.go looks for the order in which one could.

func (l *ledger) noStock() string {
	switch {
	case len(l.Stock) == 0:
		return "the history gives no initial stock"
	case l.requests == 0 && !slices.ContainsFunc(l.keys, func(k *keyLedger) bool { return len(k.audits) > 0 }):
		return "the history has no deductions"
	}
	return ""
}

func (l *ledger) checkStock() *Witness {
	return l.firstMiscount(func(k *keyLedger) []counting {
		whole := counting{initial: l.Stock[k.name], read: none, known: make([]entry, 0, len(k.requests)+len(k.audits))}
		for i := range k.requests {
			l.addRequest(&whole, &k.requests[i])
		}
		for _, audit := range k.audits {
			l.addAudit(&whole, audit)
		}
		return []counting{whole}
	})
}

func (l *ledger) checkStockDuty(kind Kind) *Witness {
	late := l.lateWrites()
	return l.firstMiscount(func(k *keyLedger) []counting {
		return l.unexcusedStretches(k, append(l.excusedClashes(k, kind), late...))
	})
}

// firstMiscount checks the given stretches of each key, and tells of the error that was complete first.
func (l *ledger) firstMiscount(stretches func(*keyLedger) []counting) *Witness {
	var (
		first   *miscount
		key     *keyLedger
		stretch counting
	)
	for _, k := range l.keys {
		for _, c := range stretches(k) {
			if m := l.findMiscount(&c); m != nil {
				if first == nil || l.completed(m) < l.completed(first) {
					first, key, stretch = m, k, c
				}
				break
			}
		}
	}
	if first == nil {
		return nil
	}
	return l.stockWitness(key, &stretch, first)
}

// completed is when the last entry of an error was answered.
func (l *ledger) completed(m *miscount) (at time.Duration) {
	at = l.when(m.entry)
	for _, e := range m.involved() {
		at = max(at, l.when(e))
	}
	return at
}

// auditedLast reports whether an audit ends after every request has begun and
// every answer has been given, or at the same time.
func (l *ledger) auditedLast(k *keyLedger) bool {
	if len(k.audits) == 0 {
		return false
	}
	last := k.audits[len(k.audits)-1].answer
	return !slices.ContainsFunc(k.requests, func(r request) bool {
		return r.outcome == history.OK && l.precedes(last, r.answer) || r.outcome == history.Info && l.precedes(last, r.invoke)
	})
}

func (l *ledger) count() Counts {
	var counts Counts
	for _, k := range l.keys {
		audit := call{none, none}
		if l.auditedLast(k) {
			audit = k.audits[len(k.audits)-1]
		}
		// A sale is due in the audit only if it was answered before the audit began.
		var sales, due, maybe int64
		for _, r := range k.requests {
			if r.outcome == history.Info {
				maybe++
			} else if r.outcome == history.OK && l.event(r.answer).Sold {
				if sales++; l.precedes(r.answer, audit.invoke) {
					due++
				}
			}
		}
		counts.Oversold += max(0, sales-l.Stock[k.name])
		if audit.answer != none {
			gone := l.Stock[k.name] - l.event(audit.answer).Left
			counts.LostUpdates += max(0, due-gone)
			counts.Vanished += max(0, gone-sales-maybe)
		}
	}
	return counts
}

// countSoldTwice knows an item by the stock that its sale left.
func (l *ledger) countSoldTwice() (count int64) {
	for _, k := range l.keys {
		items := make([]int64, 0, len(k.requests))
		for _, r := range k.requests {
			if r.outcome == history.OK && l.event(r.answer).Sold {
				items = append(items, l.event(r.answer).Left)
			}
		}
		slices.Sort(items)
		count += int64(len(items) - len(slices.Compact(items)))
	}
	return count
}

func (l *ledger) stockWitness(k *keyLedger, c *counting, m *miscount) *Witness {
	w := &Witness{Key: k.name, Window: m.window, From: l.time(m.invoke), At: l.completed(m)}
	began, unaccounted := fmt.Sprintf("the stock began at %d", c.initial), "no sale"
	if c.read != none {
		began = fmt.Sprintf("%s had read a stock of %d at %s", l.worker(c.read), c.initial, l.clock()(l.time(c.read)))
		unaccounted = began + ", and no sale in between"
	} else if c.partial {
		unaccounted = "no earlier sale"
	}
	switch {
	case m.overtaken != nil:
		w.Sentence = fmt.Sprintf("%s at %s; yet afterwards %s, so the stock went up",
			l.told(*m.overtaken), l.clock()(l.when(*m.overtaken)), l.told(m.entry))
	case m.repeatsSale():
		w.Sentence = l.soldTwice(k, m.entry, *m.previous)
	case m.value < 0 && m.before <= 0:
		w.Sentence = l.told(m.entry) + ", although the stock cannot fall below zero"
	case m.value > m.before || m.sale && m.value == m.before:
		w.Sentence = l.told(m.entry) + ", although " + began
	default:
		w.Sentence = fmt.Sprintf("%s, but %s accounts for item %d", l.told(m.entry), unaccounted, m.before)
	}
	for _, e := range m.involved() {
		w.From = min(w.From, l.time(l.entered(k, e)))
		if l.op(e.invoke) == history.Deduct {
			w.include(l.worker(e.invoke))
		}
	}
	return w
}

func (l *ledger) when(e entry) time.Duration { return l.time(max(e.invoke, e.answer)) }

func (l *ledger) told(e entry) string {
	switch who := l.who(e); {
	case e.answer == none:
		return fmt.Sprintf("%s made a request that would have to be the sale of item %d", who, e.value+1)
	case e.sale:
		return fmt.Sprintf("%s sold item %d, leaving %d", who, e.value+1, e.value)
	case l.op(e.answer) == history.Deduct:
		return who + ` was told "sold out"`
	default:
		return fmt.Sprintf("%s found %d left", who, e.value)
	}
}

// soldTwice tells a lost update from the side of the worker that entered first.
func (l *ledger) soldTwice(k *keyLedger, stale, other entry) string {
	if l.entered(k, other) < l.entered(k, stale) {
		stale, other = other, stale
	}
	item, entered, when, did := stale.value+1, l.entered(k, other), "meanwhile", "sold"
	if l.time(entered) >= l.time(stale.answer) && entered > stale.answer {
		when = "later"
	}
	if l.op(entered) == history.Acquire {
		did = "held the lock and sold"
	}
	read, write := l.readAndWrite(stale.call)
	if read == none || l.event(read).Left != item {
		return fmt.Sprintf("%s sold item %d; %s %s %s item %[2]d too", l.who(stale), item, when, l.who(other), did)
	}
	if write == none {
		// The write had not landed when the other worker entered and found the item.
		write = min(entered, stale.answer)
	}
	steps := slices.Concat([]string{fmt.Sprintf("read %d", item)}, l.mishaps(l.who(stale), read, write), []string{fmt.Sprintf("wrote %d", stale.value)})
	return fmt.Sprintf("%s %s; %s %s %s item %d", l.who(stale), words.List("and", steps...), when, l.who(other), did, item)
}

// readAndWrite returns a request's last read of the stock and the last command of
// its write. Each is none if the history does not show it.
func (l *ledger) readAndWrite(request call) (read, write index) {
	read, write = none, none
	for i := request.invoke; i < request.answer; i++ {
		switch e := l.event(i); {
		case e.Worker != l.worker(request.invoke):
		case e.Op == history.Read:
			read, write = i, none
		case e.Op == history.Command && e.Info().Step == "write":
			write = i
		}
	}
	return read, write
}

// entered is the event at which an entry's request got its lock, or else its invoke.
func (l *ledger) entered(k *keyLedger, e entry) index {
	at, found := slices.BinarySearchFunc(k.requests, e.invoke, func(r request, invoke index) int { return cmp.Compare(r.invoke, invoke) })
	if !found {
		return e.invoke
	}
	return k.section(&k.requests[at]).invoke
}

// section is the part of a request in which it may use the store: while it holds
// the lock, or all of it if it takes none.
func (k *keyLedger) section(r *request) call {
	if r.firstHold == none {
		return call{r.invoke, r.ended}
	}
	return call{max(r.invoke, k.holds[r.firstHold].start), k.holds[r.lastHold].end}
}
