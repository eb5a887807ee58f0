package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Progress is broken when, after the last fault, the buyers who were there stall,
// or a newcomer or a surviving server is not served.

func (l *ledger) noProbes() string {
	if len(l.probes)+len(l.stalls) == 0 {
		return "the history has no probe"
	}
	return ""
}

func (l *ledger) checkProgress() *Witness {
	// failures are the first stall, as a call from its start to its event, and the first failed probe.
	var failures []call
	if len(l.stalls) > 0 {
		stall := l.stalls[0]
		failures = append(failures, call{min(stall, l.firstAt(l.time(stall)-l.event(stall).Info().For)), stall})
	}
	if i := slices.IndexFunc(l.probes, func(p call) bool { return l.outcome(p) == history.Fail }); i >= 0 {
		failures = append(failures, l.probes[i])
	}
	if failures == nil {
		return nil
	}
	if last := failures[len(failures)-1]; l.neverWorked(l.event(last.answer).Key, last) {
		return nil
	}
	return l.progressWitness(failures)
}

func (l *ledger) progressWitness(failures []call) *Witness {
	first, last := l.event(failures[0].answer), failures[len(failures)-1]
	w := &Witness{Key: first.Key, From: l.time(failures[0].invoke), At: first.T}
	// The key of a lock that is stuck may have been set just after a stall began.
	blocked := last
	if l.op(last.answer) == history.Stall || l.event(last.answer).Key != w.Key {
		blocked = call{failures[0].answer, failures[0].answer}
	}
	cause := l.tellBlocker(w, blocked)
	var parts []string
	if cause != "" {
		parts = append(parts, cause)
	}
	for _, failure := range failures {
		if e := l.event(failure.answer); e.Op == history.Stall {
			parts = append(parts, l.tellStall(e, len(failures) == 1))
			w.From = min(w.From, e.T-e.Info().For)
		} else if cause == "" {
			parts = append(parts, l.tellProbe(failure)+inBrackets(e.Info().Note))
		} else {
			parts = append(parts, l.tellProbe(failure))
		}
		w.include(l.worker(failure.answer))
	}
	w.Sentence = strings.Join(parts, "; ")
	return w
}

func (l *ledger) tellStall(stall history.Event, alone bool) string {
	detail := stall.Info()
	sentence := strings.TrimSpace(fmt.Sprintf("for %s buyers kept trying and none was served %s", words.Duration(detail.For), detail.Note))
	if stall.Worker != "" {
		sentence += ", with " + stall.Worker + " waiting longest"
	}
	if alone && l.newcomerServed(stall.T) {
		sentence += "; only afterwards was a newcomer served"
	}
	return sentence
}

func (l *ledger) tellProbe(probe call) string {
	worker, tried := l.worker(probe.answer), ""
	if probe.invoke != probe.answer {
		tried = fmt.Sprintf(" tried for %s and", words.Duration(l.time(probe.answer)-l.time(probe.invoke)))
	}
	if !isSurvivor(worker) {
		return "a newcomer" + tried + " was not served"
	}
	sentence := fmt.Sprintf("the surviving server %s%s could not serve a buyer", history.ServerOf(worker), tried)
	if l.newcomerServed(l.time(0)) {
		return "a newcomer was served, but " + sentence
	}
	return sentence
}

func isSurvivor(worker string) bool { return history.IsProbe(worker) && worker != history.ProbeWorker }

func (l *ledger) newcomerServed(since time.Duration) bool {
	return slices.ContainsFunc(l.probes, func(p call) bool {
		return l.outcome(p) == history.OK && !isSurvivor(l.worker(p.answer)) && l.time(p.answer) >= since
	})
}

// tellBlocker says who had the lock throughout an attempt that failed, and adds
// them to the witness. It goes by what Redis held where the history shows that,
// and otherwise by the last hold. It returns "" if neither explains the failure.
func (l *ledger) tellBlocker(w *Witness, attempt call) string {
	h, key := l.lastHoldBefore(w.Key, attempt.answer), l.lingeringKey(w.Key, attempt)
	// A key that others have since got past, as on a minority of nodes, blocks nobody.
	if key != nil && (h == nil || h.start < key.set || h.invoke < key.set && l.worker(h.start) == l.worker(key.set)) {
		inside := h != nil && l.rank(h.end) > l.rank(attempt.answer)
		w.ForGood = key.expiry == history.UntilRelease && !key.removed && !inside
		return l.tellLingeringKey(w, key, attempt.answer)
	}
	if h == nil || h.start > attempt.invoke {
		return ""
	}
	return l.tellLastHold(w, h, attempt.answer)
}

func (l *ledger) tellLingeringKey(w *Witness, key *redisKey, failed index) string {
	set := l.event(key.set)
	at := l.clock(set.T, l.time(failed), key.expiry)
	w.From = min(w.From, set.T)
	var sentence string
	switch {
	case set.Info().Name == history.KeyRestore:
		sentence = fmt.Sprintf("%s got an old key back at %s", nodeName(set), at(set.T))
	case set.Worker == "":
		sentence = fmt.Sprintf("the lock's key was set on %s at %s", nodeName(set), at(set.T))
	default:
		w.include(set.Worker)
		story := append([]string{"set the lock's key at " + at(set.T)}, l.mishaps(set.Worker, key.set, l.endOfRequest(key.set, failed))...)
		sentence = set.Worker + " " + words.List("and", story...)
	}
	if w.ForGood {
		return sentence + ", and it was never freed"
	}
	sentence += fmt.Sprintf(", and the key was still on %s at %s", nodeName(set), at(l.time(failed)))
	if key.expiry != 0 && key.expiry != history.UntilRelease {
		sentence += ", due to expire at " + at(key.expiry)
	}
	return sentence
}

// endOfRequest returns the answer or crash that ended the request to which an
// event belongs, or limit if that comes first.
func (l *ledger) endOfRequest(event, limit index) index {
	for i := event; i < limit; i++ {
		if e := l.event(i); e.Worker == l.worker(event) && (e.Op == history.Crash || e.Op == history.Deduct) {
			return i
		}
	}
	return limit
}

func (l *ledger) tellLastHold(w *Witness, h *hold, failed index) string {
	start, at := l.time(h.start), l.clock(l.time(h.start), l.endTime(h.end), l.time(failed))
	var fate string
	switch {
	case l.rank(h.end) >= l.rank(failed):
		fate = " and was inside until at least " + at(l.time(failed))
	case l.crashed(h.end):
		fate = fmt.Sprintf(" and crashed at %s without releasing it", at(l.time(h.end)))
		// Where the history shows Redis's keys, it has shown that this one is gone.
		w.ForGood = h.promise != none && l.event(h.promise).Until == history.UntilRelease &&
			h == l.lastHoldBefore(w.Key, index(l.Events.Len())) &&
			!l.Events.Any(history.Key, func(history.Event) bool { return true })
	default:
		outcome := l.outcome(l.byName[w.Key].releases[h.release].call)
		if outcome == history.OK {
			return ""
		}
		fate = fmt.Sprintf(", and its release at %s %s", at(l.time(h.end)), tellFailure(outcome))
	}
	w.From = min(w.From, start)
	w.include(l.worker(h.start))
	return fmt.Sprintf("%s took the lock at %s%s", l.worker(h.start), at(start), fate)
}

// tellFailure says how a call that did not succeed ended.
func tellFailure(outcome history.Type) string {
	if outcome == history.Fail {
		return "failed"
	}
	return "had an unknown outcome"
}
