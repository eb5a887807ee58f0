package checker

import (
	"cmp"
	"iter"
	"slices"

	"github.com/lockbench/lockbench/history"
)

// counting is a stretch of one key's history that must be that of one correct counter.
type counting struct {
	initial int64
	// read is the event that saw the initial value, or none if that is the header's.
	read index
	// partial says that the key has later requests, which do not count.
	partial bool
	// known are the requests and audits whose answers count.
	known []entry
	// maybe are the invokes of the requests that may or may not have sold an item, in order.
	maybe []index
}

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

// repeatsSale reports whether the entry sold the item that the one before it had sold.
func (m *miscount) repeatsSale() bool {
	return m.sale && m.value == m.before && m.previous != nil && m.previous.sale
}

// involved returns the entry, and the other one that it contradicts, if there is one.
func (m *miscount) involved() []entry {
	switch {
	case m.overtaken != nil:
		return []entry{m.entry, *m.overtaken}
	case m.repeatsSale():
		return []entry{m.entry, *m.previous}
	}
	return []entry{m.entry}
}

func (l *ledger) addRequest(c *counting, r *request) {
	switch r.outcome {
	case history.Info:
		c.maybe = append(c.maybe, r.invoke)
	case history.OK:
		e := entry{call: r.call}
		if answer := l.event(r.answer); answer.Sold {
			e.value, e.sale = answer.Left, true
		}
		c.known = append(c.known, e)
	}
}

func (l *ledger) addAudit(c *counting, audit call) {
	c.known = append(c.known, entry{call: audit, value: l.event(audit.answer).Left})
}

// byValue is the only order in which entries could have happened: a falling value,
// and each sale before the reads that see it. Reads of one value commute. They go
// by invoke, which never puts one after another that it preceded.
func byValue(a, b entry) int {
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
}

// orderTiedUnknowns orders the unknown outcomes that were invoked at the same time.
// One whose worker had already seen a low stock cannot have sold a high item, so it goes last.
// It leaves c.known in another order.
func (l *ledger) orderTiedUnknowns(c *counting) {
	tied := false
	for i := 1; i < len(c.maybe); i++ {
		tied = tied || l.rank(c.maybe[i-1]) == l.rank(c.maybe[i])
	}
	if !tied {
		return
	}
	answers := c.known
	slices.SortFunc(answers, func(a, b entry) int { return cmp.Compare(a.answer, b.answer) })
	// fallen is how far below the initial stock a worker had seen it.
	byWorker, fallen := map[string]int64{}, map[index]int64{}
	for _, invoke := range c.maybe {
		for ; len(answers) > 0 && answers[0].answer < invoke; answers = answers[1:] {
			worker := l.worker(answers[0].answer)
			byWorker[worker] = max(byWorker[worker], c.initial-answers[0].value)
		}
		fallen[invoke] = byWorker[l.worker(invoke)]
	}
	slices.SortStableFunc(c.maybe, func(a, b index) int {
		return cmp.Or(cmp.Compare(l.rank(a), l.rank(b)), cmp.Compare(fallen[a], fallen[b]))
	})
}

// findMiscount returns the first error in a stretch, or nil.
func (l *ledger) findMiscount(c *counting) *miscount {
	l.orderTiedUnknowns(c)
	slices.SortFunc(c.known, byValue)
	var own ownOrder
	cut, window := firstIllegal(c.cuts(func(e entry) { own.add(l, e) }), func(window *Window, cut counterCut) {
		window.Initial = cut.initial
		l.fillCounter(window, cut.entries, l.rank)
	})
	if window != nil {
		return l.locate(window, cut.entries, cut.previous)
	}
	return own.miscount
}

// counterCut is the entries of one window. The first is the barrier: the entry with
// the latest invoke so far, which everything after it must not precede.
type counterCut struct {
	entries []entry
	// initial is the stock before them, and previous the entry that left it so, if any.
	initial  int64
	previous *entry
}

// cuts divides the counter's history by value and not by time, so its windows stay
// small however busy the key is. A value that no sale claims must be the work of an
// unknown outcome. The highest such value goes to the earliest invoke, which constrains
// the rest least; outcomes left over never took effect. visit sees each entry in turn.
func (c *counting) cuts(visit func(entry)) iter.Seq[counterCut] {
	return func(yield func(counterCut) bool) {
		known, maybe, stock := c.known, c.maybe, c.initial
		startWith := func(barrier entry) []entry {
			return append(make([]entry, 0, min(windowSize, 1+len(known)+len(maybe))), barrier)
		}
		cut := counterCut{entries: startWith(entry{call: call{0, none}}), initial: stock}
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
			cut.entries, stock = append(cut.entries, next), next.value
			visit(next)
			if len(cut.entries) < windowSize && len(known) > 0 {
				continue
			} else if !yield(cut) {
				return
			}
			latest := slices.MaxFunc(cut.entries, func(a, b entry) int { return cmp.Compare(a.invoke, b.invoke) })
			cut = counterCut{entries: startWith(latest), initial: stock, previous: new(next)}
		}
	}
}

// ownOrder finds a worker whose own calls went against the order of their values.
// Porcupine misses that where their times are equal and the history is not
// simulated, because it is then given equal ranks.
type ownOrder struct {
	// latest is each worker's entry with the latest invoke so far.
	latest   map[string]entry
	miscount *miscount
}

func (o *ownOrder) add(l *ledger, e entry) {
	if l.Simulated || o.miscount != nil {
		return
	}
	if o.latest == nil {
		o.latest = map[string]entry{}
	}
	worker := l.worker(e.invoke)
	switch later, ok := o.latest[worker]; {
	case !ok || e.invoke > later.invoke:
		o.latest[worker] = e
	case e.answer != none && e.answer < later.invoke:
		window := Window{Initial: later.value}
		if later.sale {
			window.Initial++
		}
		l.fillCounter(&window, []entry{{call: call{0, none}}, later, e}, position)
		o.miscount = &miscount{entry: later, overtaken: new(e), window: window.compact()}
	}
}

// position ranks the events of one worker.
func position(i index) int64 {
	if i == none {
		return never
	}
	return int64(i)
}

func (l *ledger) fillCounter(window *Window, entries []entry, rank func(index) int64) {
	window.Operations = append(slices.Grow(window.Operations[:0], len(entries)),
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
	if invoke := l.event(e.invoke); invoke.Op == history.Deduct {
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
		end += 1 + slices.IndexFunc(entries[at+1:], func(e entry) bool { return l.rank(e.answer) < l.rank(m.invoke) })
		m.overtaken = &entries[end]
	}
	start := max(1, at-3)
	shown := Window{Initial: window.Operations[start-1].Value}
	l.fillCounter(&shown, append([]entry{entries[0]}, entries[start:end+1]...), l.rank)
	m.window = shown.compact()
	return m
}
