package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Handoff is broken when nobody is inside and one call to acquire goes on waiting
// for longer than the history's limit, with no allowance in force. An allowance
// is a time for which even a correct lock may keep a buyer waiting.

func (l *ledger) noHandoffLimit() string {
	if l.acquires > 0 && l.Handoff <= 0 {
		return `not checked: the history gives no "handoff" limit`
	}
	return l.noLock()
}

func (l *ledger) checkHandoff() *Witness {
	var (
		allowed *allowances
		key     *keyLedger
		waiter  call
		idle    span
	)
	for _, k := range l.keys {
		var busy spans
		for _, w := range k.waits {
			waited := span{l.time(w.invoke), l.endTime(w.answer)}
			// Most runs have no long wait, and need no allowances worked out.
			if waited.to-waited.from <= l.Handoff || key != nil && waited.from > idle.from {
				continue
			}
			if allowed == nil {
				allowed = l.allowances()
			}
			if busy == nil {
				busy = l.busy(k, allowed.ofKey[k.name])
			}
			worker := l.worker(w.invoke)
			gap, found := firstGap(waited, l.Handoff, busy, allowed.ofAll, allowed.ofServer[history.ServerOf(worker)])
			if found && (key == nil || gap.from < idle.from || gap.from == idle.from && gap.to > idle.to) {
				key, waiter, idle = k, w, gap
			}
		}
	}
	if key == nil {
		return nil
	}
	return l.handoffWitness(key, waiter, idle)
}

// allowances are those that faults give: to every waiter, to the waiters of one
// server, and to those on one key. A gap between two of them that is too short to
// break handoff is closed, which keeps the search for a long one quick.
type allowances struct {
	ofAll           spans
	ofServer, ofKey map[string]spans
}

func (l *ledger) allowances() *allowances {
	a := &allowances{ofServer: map[string]spans{}, ofKey: map[string]spans{}}
	// runningOut holds the times at which a lease that nobody will release may be running out.
	var runningOut spans
	for i, until := range l.strayKeys() {
		s, key := span{l.time(i), until}, l.event(i).Key
		if runningOut = append(runningOut, s); key == "" {
			a.ofAll = append(a.ofAll, s)
		} else {
			a.ofKey[key] = append(a.ofKey[key], s)
		}
	}
	for _, k := range l.keys {
		left := l.leftBehind(k)
		runningOut, a.ofKey[k.name] = append(runningOut, left...), append(a.ofKey[k.name], left...)
	}
	runningOut = union(runningOut, 0)
	l.eachFault(func(e history.Event) {
		s, server, detail := lasts(e), e.Server(), e.Info()
		oneTTL := span{s.from, after(s.from, l.TTL)}
		switch {
		case detail.Effect == history.Forgets:
			// A replica can bring back a key that was deleted.
			a.ofAll = append(a.ofAll, span{s.from, after(s.to, l.TTL)})
		case e.Op == history.Link && detail.Name == history.LinkDeaf:
			a.ofServer[server] = append(a.ofServer[server], span{e.T, after(e.T, l.TTL)})
		case !hindersLock(e):
		case server == "":
			a.ofAll = append(a.ofAll, s)
		default:
			// Others wait for a server in trouble only until its lease has run out.
			if detail.Effect != history.Stops {
				oneTTL.to = min(oneTTL.to, s.to)
			}
			// A waiter that was told how long such a lease has left may begin its sleep late.
			if next := runningOut.since(s.from); len(next) > 0 && next[0].from <= s.to {
				s.to = after(s.to, l.TTL)
			}
			a.ofAll, a.ofServer[server] = append(a.ofAll, oneTTL), append(a.ofServer[server], s)
		}
	})
	a.ofAll = union(a.ofAll, l.Handoff)
	for server, list := range a.ofServer {
		a.ofServer[server] = union(list, l.Handoff)
	}
	return a
}

// strayKeys returns, for each link event that says a key may have been left on a
// node, until when the key may be there. That is one TTL, unless the same request
// went on to release the lock and was told that it had.
func (l *ledger) strayKeys() map[index]time.Duration {
	until, byWorker := map[index]time.Duration{}, map[string][]index{}
	for _, i := range l.links {
		if e := l.event(i); e.Info().Name == history.LinkUnsure && e.Info().Node != history.StoreNode {
			until[i], byWorker[e.Worker] = after(e.T, l.TTL), append(byWorker[e.Worker], i)
		}
	}
	for _, k := range l.keys {
		for _, r := range k.releases {
			if l.outcome(r.call) != history.OK {
				continue
			}
			unsure := byWorker[l.worker(r.invoke)]
			first, _ := slices.BinarySearch(unsure, r.since)
			end, _ := slices.BinarySearch(unsure, r.invoke)
			for _, i := range unsure[first:end] {
				if key := l.event(i).Key; key == "" || key == k.name {
					until[i] = min(until[i], l.time(r.answer))
				}
			}
		}
	}
	return until
}

// busy returns the times at which a key's lock may rightly be taken: while a worker
// is inside, and during the key's allowances.
func (l *ledger) busy(k *keyLedger, allowed spans) spans {
	list := append(make([]span, 0, len(k.holds)+len(allowed)), allowed...)
	for _, h := range k.holds {
		list = append(list, span{l.time(h.start), l.endTime(h.end)})
	}
	return union(list, l.Handoff)
}

// leftBehind returns the times for which a lease may last that a worker has left behind.
func (l *ledger) leftBehind(k *keyLedger) (list []span) {
	for _, h := range k.holds {
		if l.crashed(h.end) {
			until := l.time(h.end)
			if h.promise != none && l.event(h.promise).Until != history.UntilRelease {
				until = max(until, l.event(h.promise).Until)
			}
			list = append(list, span{l.time(h.end), after(until, l.TTL)})
		}
	}
	for _, w := range k.waits {
		if w.answer != none && l.outcome(w) == history.Info {
			list = append(list, span{l.time(w.answer), after(l.time(w.answer), l.TTL)})
		}
	}
	for _, r := range k.releases {
		// A watchdog may go on renewing until the release has returned.
		if l.outcome(r.call) != history.OK {
			list = append(list, span{l.time(r.invoke), after(l.time(max(r.invoke, r.answer)), l.TTL)})
		}
	}
	return list
}

func (l *ledger) handoffWitness(k *keyLedger, wait call, idle span) *Witness {
	w := &Witness{Key: k.name, Workers: []string{l.worker(wait.invoke)}, From: idle.from, At: idle.to}
	// No hold touches the idle stretch, so each that began before its end has ended.
	var last *hold
	for i := range k.holds {
		if h := &k.holds[i]; l.time(h.start) < idle.to && (last == nil || h.end > last.end) {
			last = h
		}
	}
	if last != nil {
		w.From = l.time(last.end)
		w.include(l.worker(last.start))
	}
	moments := []time.Duration{w.From, idle.from, idle.to}
	var set *history.Event
	if key := l.lingeringKey(k.name, call{l.firstAt(idle.from+1) - 1, l.firstAt(idle.from+l.Handoff+1) - 1}); key != nil {
		set = new(l.event(key.set))
		moments = append(moments, set.T)
	}
	at := l.clock(moments...)
	why := "nobody had held it yet"
	if last != nil {
		why = l.tellFreed(k, last, at)
	}
	w.Sentence = fmt.Sprintf("%s waited for %s, from %s to %s, for a lock that should have been free: %s",
		w.Workers[0], words.Duration(idle.to-idle.from), at(idle.from), at(idle.to), why)
	if set != nil && set.Worker != "" && set.Info().Name == history.KeySet {
		w.Sentence += fmt.Sprintf("; the key that %s set at %s was still on %s", set.Worker, at(set.T), nodeName(*set))
		w.include(set.Worker)
	}
	return w
}

// tellFreed says why the last hold of a key no longer stood in anyone's way.
func (l *ledger) tellFreed(k *keyLedger, h *hold, at func(time.Duration) string) string {
	worker, ended := l.worker(h.start), at(l.time(h.end))
	if l.crashed(h.end) {
		return fmt.Sprintf("%s had crashed at %s, a whole TTL or more before", worker, ended)
	}
	if outcome := l.outcome(k.releases[h.release].call); outcome != history.OK {
		return fmt.Sprintf("%s's release at %s, a whole TTL or more before, %s", worker, ended, tellFailure(outcome))
	}
	return fmt.Sprintf("%s's release at %s reported success", worker, ended)
}
