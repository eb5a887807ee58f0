package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/history"
)

// This file alone decides whether a run showed enough for a property that did
// not break to have held.

// evidence is what a run lacks, for all properties alike. A Finding that does
// not apply is zero.
type evidence struct {
	// void replaces every verdict, violations included.
	void Finding
	// doubt replaces the verdict on every property that did not break.
	doubt Finding
}

// verdict judges a property that did not break, given what it alone lacks.
func (ev evidence) verdict(lacks string) Finding {
	switch {
	case ev.doubt.Verdict != "":
		return ev.doubt
	case lacks != "":
		return unknown(lacks)
	}
	return Finding{Verdict: Held}
}

func (l *ledger) weighEvidence() evidence {
	switch {
	case l.aborted != none:
		return evidence{void: unknown(cmp.Or(l.event(l.aborted).Info().Note, "the run was not finished"))}
	case l.Events.Len() == 0:
		return evidence{void: unknown("the history has a header but no events: it may be cut short")}
	case len(l.keys)+len(l.probes)+len(l.stalls) == 0:
		return evidence{void: unknown("the history has no lock call and no deduction")}
	}
	if reason := l.idle(); reason != "" {
		return evidence{doubt: unknown(reason + inBrackets(l.mostTellingError()))}
	}
	missed := l.missedFault()
	if missed.Verdict == "" || missed.Untested {
		if reason := l.noReleaseAnswered(); reason != "" {
			return evidence{doubt: unknown(reason)}
		}
	}
	return evidence{doubt: missed}
}

// idle says why no buyer put the strategy to work, or returns "".
func (l *ledger) idle() string {
	switch {
	case l.anyRequest(func(r request) bool { return r.outcome == history.OK && l.byBuyer(r.invoke) }):
		return ""
	case l.anyRequest(func(r request) bool { return r.outcome == history.OK }):
		return "nobody was served but the probes"
	case l.requests > 0 || l.acquires == 0:
		return "nobody was served"
	}
	return l.noBuyerInside()
}

// mostTellingError picks, from the errors of calls that did not succeed, the one
// most likely to name a cause. A busy lock or a timeout says less than any other
// error. A cancellation says nothing, because the harness itself cancels waiters.
func (l *ledger) mostTellingError() string {
	busy := map[string]bool{}
	notes := map[string]bool{}
	for _, e := range l.Events.All() {
		if note := e.Info().Note; e.Type != history.OK && (e.Op == history.Acquire || e.Op == history.Deduct || e.Op == history.Probe) &&
			note != "" && !strings.HasSuffix(note, "context canceled") {
			notes[note] = true
			busy[note] = busy[note] || e.Op == history.Acquire && e.Type == history.Fail
		}
	}
	weight := func(note string) int {
		switch {
		case note == "":
			return 0
		case strings.HasSuffix(note, "context deadline exceeded"):
			return 1
		case busy[note]:
			return 2
		}
		return 3
	}
	var best string
	for note := range notes {
		if cmp.Or(weight(note)-weight(best), len(note)-len(best), strings.Compare(best, note)) > 0 {
			best = note
		}
	}
	return best
}

// missedFault is the verdict on a run in which a fault did not fire, or zero.
func (l *ledger) missedFault() Finding {
	var missed Finding
	for _, i := range l.unfired {
		switch detail := l.event(i).Info(); {
		case detail.Absent:
			return notApplicable(detail.Note)
		case detail.ByChance && missed.Verdict == "":
			missed = Finding{Verdict: Unknown, Untested: true, Reason: "no fault fired" + inBrackets(detail.Note)}
		case !detail.ByChance && (missed.Verdict == "" || missed.Untested):
			missed = unknown(strings.TrimRight("a fault never fired: "+strings.TrimSpace(detail.Name+" "+detail.Note), ": "))
		}
	}
	return missed
}

// noReleaseAnswered finds a lock that only its expiry can have freed, because every
// release of it ended in doubt. Another program may log no answers to releases at all,
// which says nothing against its lock.
func (l *ledger) noReleaseAnswered() (reason string) {
	for _, k := range l.keys {
		for _, r := range k.releases {
			if !l.answered(r.call) {
				continue
			} else if answer := l.event(r.answer); answer.Type != history.Info {
				return ""
			} else if reason == "" {
				reason = "no release was ever answered" + inBrackets(answer.Info().Note)
			}
		}
	}
	return reason
}

// neverWorked reports a lock that let nobody in although nothing shows that it
// was taken while an attempt lasted. It is out of order, which is not being stuck.
func (l *ledger) neverWorked(key string, attempt call) bool {
	return l.holds == 0 && !l.anyRequest(func(r request) bool { return r.outcome == history.OK }) &&
		!slices.ContainsFunc(l.probes, func(p call) bool { return l.outcome(p) == history.OK }) &&
		l.lingeringKey(key, attempt) == nil
}

func (l *ledger) noBuyerInside() string {
	switch {
	case l.anyHold(func(h hold) bool { return l.byBuyer(h.start) }):
		return ""
	case l.holds > 0:
		return "nobody got the lock but the probes"
	}
	return "nobody got the lock"
}

func (l *ledger) noValidPromise() string {
	if l.anyHold(func(h hold) bool { return h.promise != none && l.byBuyer(h.start) }) {
		return ""
	}
	reason := "no promise to a buyer was still valid on arrival"
	if l.TTL == 0 { // lockbench's own histories always give the TTL.
		reason += ` ("until" is a moment, in nanoseconds on the same clock as "t")`
	}
	return cmp.Or(l.noBuyerInside(), reason)
}

func (l *ledger) noFinalAudit() string {
	for _, k := range l.keys {
		if len(k.requests) > 0 && !l.auditedLast(k) {
			return fmt.Sprintf("%s has no audit after its last deduction: the history may be cut short", k.name)
		}
	}
	if l.requests == 0 {
		return "the history has an audit but no deductions"
	}
	return ""
}

func (l *ledger) noProbeOutcome() string {
	for _, p := range l.probes {
		if p.answer == none {
			return "a probe has no answer: the history may be cut short"
		} else if l.outcome(p) != history.OK {
			return "a probe's outcome is unknown"
		}
	}
	return ""
}

// noHandover asks for a hold that began after another hold of its key was released.
func (l *ledger) noHandover() string {
	for _, k := range l.keys {
		// If any other hold began late enough, then one of the last two did.
		for _, next := range k.holds[max(0, len(k.holds)-2):] {
			if slices.ContainsFunc(k.holds, func(h hold) bool {
				return h.release != none && h.start != next.start && l.rank(h.end) <= l.rank(next.start)
			}) {
				return ""
			}
		}
	}
	return "no lock was released and then taken again"
}

func (l *ledger) anyHold(match func(hold) bool) bool {
	return slices.ContainsFunc(l.keys, func(k *keyLedger) bool { return slices.ContainsFunc(k.holds, match) })
}

func (l *ledger) anyRequest(match func(request) bool) bool {
	return slices.ContainsFunc(l.keys, func(k *keyLedger) bool { return slices.ContainsFunc(k.requests, match) })
}
