// Package checker decides, from a history alone, which properties a run kept.
package checker

import (
	"time"

	"github.com/lockbench/lockbench/history"
)

// Verdict is the answer for one property.
type Verdict string

// The verdicts.
const (
	Held          Verdict = "held"
	Broken        Verdict = "broken"
	Unknown       Verdict = "unknown"
	NotApplicable Verdict = "n/a"
)

// Finding is a verdict with its grounds.
type Finding struct {
	Verdict Verdict
	// Reason explains Unknown and NotApplicable.
	Reason string
	// Untested, on Unknown, says that the scenario leaves its faults to chance and
	// that none fired in this run. Another seed may give a verdict.
	Untested bool
	// Excused says that the property was violated, but that CheckDuties found an
	// excuse for every violation.
	Excused bool
	// Witness proves Broken.
	Witness *Witness
}

// Witness is the few events that prove a violation.
type Witness struct {
	Sentence string   `json:"sentence"`
	Key      string   `json:"key"`
	Workers  []string `json:"workers"`
	// From is when the first of the events happened, and At when the violation was
	// complete. Both are on the history's clock.
	From time.Duration `json:"from_ns"`
	At   time.Duration `json:"at_ns"`
	// ForGood, on progress, says that the lock was left taken with no expiry and no
	// holder. Without it, the history does not show that the lock stays stuck.
	ForGood bool `json:"for_good,omitempty"`
	// Window is what porcupine rejected. Progress and handoff have none.
	Window *Window `json:"window,omitempty"`
}

// Counts measure how far the stock went wrong.
type Counts struct {
	// Oversold is the sales beyond the initial stock.
	Oversold int64 `json:"oversold"`
	// LostUpdates is the sales that the final stock does not show.
	LostUpdates int64 `json:"lost_updates"`
	// Vanished is the stock gone with no sale, even counting every unknown outcome.
	Vanished int64 `json:"vanished"`
}

// Report is what the checker says of one history.
type Report struct {
	Findings map[Property]Finding
	Counts   Counts
	// SoldTwice is the sales of an item that had been sold already, if the stock is broken.
	// Unlike Oversold, it does not depend on whether the stock ran out.
	SoldTwice int64
	Cost      Cost
	// Kind is the kind whose duties CheckDuties asked for. Check leaves it empty.
	Kind Kind
}

// Broken lists the properties that the run broke.
func (r Report) Broken() []Property {
	var broken []Property
	for _, property := range Properties {
		if r.Findings[property].Verdict == Broken {
			broken = append(broken, property)
		}
	}
	return broken
}

// Uniform is the report of a run that was not made, or not finished.
func Uniform(verdict Verdict, reason string) Report {
	r := Report{Findings: map[Property]Finding{}}
	for _, property := range Properties {
		r.Findings[property] = Finding{Verdict: verdict, Reason: reason}
	}
	return r
}

// Check judges a history whose events are in order. It returns a
// *history.LineError if the events contradict each other or the header.
func Check(h *history.History) (Report, error) { return check(h, "") }

// check judges a history by the duties of a kind, or with no excuses if kind is empty.
func check(h *history.History, kind Kind) (Report, error) {
	l, err := readLedger(h)
	if err != nil {
		return Report{}, err
	}
	report := Report{Findings: make(map[Property]Finding, len(rules)), Counts: l.count(), Cost: measure(l), Kind: kind}
	evidence := l.weighEvidence()
	for i := range rules {
		report.Findings[rules[i].property] = rules[i].judge(l, kind, evidence)
	}
	if report.Findings[Stock].Verdict == Broken {
		report.SoldTwice = l.countSoldTwice()
	}
	return report, nil
}
