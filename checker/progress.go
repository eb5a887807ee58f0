package checker

import (
	"fmt"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

func (l *ledger) checkProgress() Finding {
	finding := notApplicable("the history has no probe")
	started := none
	for _, i := range l.probes {
		switch l.events[i].Type {
		case history.Invoke:
			started = i
			continue
		case history.OK:
			if finding.Verdict == NotApplicable {
				finding = Finding{Verdict: Held}
			}
		case history.Info:
			finding = unknown("the probe's outcome is unknown")
		case history.Fail:
			// With no fault and no hold, the strategy is not stuck: it never worked.
			if idle := l.idle(); idle != "" && l.holds+len(l.faults) == 0 {
				return unknown(idle)
			}
			return broken(l.progressWitness(started, i))
		}
		started = none
	}
	if started != none {
		return unknown("the probe has no answer: the history may be cut short")
	}
	return finding
}

func (l *ledger) progressWitness(started, failed index) *Witness {
	e := &l.events[failed]
	w := &Witness{Key: e.Key, From: e.T, At: e.T, Sentence: "a newcomer was not served"}
	if started != none {
		w.From = l.events[started].T
		w.Sentence = fmt.Sprintf("a newcomer tried for %s and was not served", words.Duration(e.T-w.From))
	}
	culprit := l.lastOwner(e.Key, failed)
	if culprit == none {
		if note := e.Info().Note; note != "" {
			w.Sentence += " (" + note + ")"
		}
		return w
	}
	owner := &l.events[culprit]
	w.From, w.Workers = owner.T, []string{owner.Worker}
	w.Sentence = fmt.Sprintf("%s took the lock at %s%s, and it was never freed; %s",
		owner.Worker, words.Duration(owner.T), l.mishaps(owner.Worker, culprit, failed), w.Sentence)
	return w
}

// lastOwner finds the event at which a key that is still taken was taken: by
// what Redis saw where the history has that, and otherwise by the last hold that
// was not released.
func (l *ledger) lastOwner(key string, before index) index {
	for i := before; i >= 0; i-- {
		switch e := &l.events[i]; {
		case e.Key != key || e.Worker == history.ProbeWorker:
		case e.Op == history.Key && e.Info().Name == history.KeySet,
			e.Op == history.Acquire && e.Type == history.OK && !l.released(i):
			return i
		case e.Op == history.Key && e.Info().Name != history.KeyExtend:
			return none
		}
	}
	return none
}

func (l *ledger) released(acquire index) bool {
	end := l.holdFrom(acquire).end
	return end != none && l.events[end].Op == history.Release
}
