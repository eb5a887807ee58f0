// Package checker decides, from a history alone, which properties a run kept.
package checker

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Property is something that a run can keep or break.
type Property string

// The properties.
const (
	Exclusion Property = "exclusion" // no two workers are inside at once
	Lease     Property = "lease"     // no two holds' promises overlap
	Stock     Property = "stock"     // the answers are those of one correct counter
	Progress  Property = "progress"  // a newcomer is served once the faults have healed
	Handoff   Property = "handoff"   // no buyer goes on waiting for a lock that should be free
)

// Properties lists the properties in the order in which they are shown.
var Properties = []Property{Exclusion, Lease, Stock, Progress}

// ByImportance lists the properties from the one that matters most to a shop.
var ByImportance = []Property{Stock, Progress, Lease, Exclusion}

// PropertyNamed returns a property, or an error that suggests the nearest name.
func PropertyNamed(name string) (Property, error) {
	if !slices.Contains(Properties, Property(name)) {
		return "", words.Unknown("property", name, Properties)
	}
	return Property(name), nil
}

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
	// Witness proves Broken.
	Witness *Witness
}

// Witness is the few events that prove a violation.
type Witness struct {
	Sentence string   `json:"sentence"`
	Key      string   `json:"key"`
	Workers  []string `json:"workers"`
	// From is when the first of the events happened, and At when the property broke.
	From time.Duration `json:"from_ns"`
	At   time.Duration `json:"at_ns"`
	// Window is what porcupine rejected. Progress has none.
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
	Cost     Cost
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
// *history.LineError if the events contradict each other.
func Check(h *history.History) (Report, error) {
	l, err := readLedger(h)
	if err != nil {
		return Report{}, err
	}
	stock, counts := l.checkStock()
	report := Report{Counts: counts, Cost: measure(l), Findings: map[Property]Finding{
		Exclusion: l.checkExclusion(),
		Lease:     l.checkLease(),
		Stock:     stock,
		Progress:  l.checkProgress(),
	}}
	l.qualify(report.Findings)
	return report, nil
}

func broken(w *Witness) Finding { return Finding{Verdict: Broken, Witness: w} }

func unknown(reason string) Finding { return Finding{Verdict: Unknown, Reason: reason} }

func notApplicable(reason string) Finding { return Finding{Verdict: NotApplicable, Reason: reason} }

// qualify withdraws the verdicts that the run did not earn. A violation stands
// whatever else went wrong, unless the harness itself failed.
func (l *ledger) qualify(findings map[Property]Finding) {
	doubt := l.doubt()
	for property, f := range findings {
		switch {
		case l.aborted != none:
			findings[property] = unknown(l.events[l.aborted].Info().Note)
		case f.Verdict == Held && doubt != nil:
			findings[property] = *doubt
		}
	}
}

func (l *ledger) doubt() *Finding {
	if reason := l.idle(); reason != "" {
		return new(unknown(reason))
	}
	var doubt *Finding
	for _, i := range l.unfired {
		detail := l.events[i].Info()
		if detail.Absent {
			return new(notApplicable(detail.Note))
		} else if doubt == nil {
			doubt = new(unknown("a fault never fired: " + detail.Name + " " + detail.Note))
			doubt.Untested = detail.ByChance
		}
	}
	return doubt
}

// idle says why the run exercised nothing, or returns "" if it did some work.
func (l *ledger) idle() string {
	var reason string
	switch {
	case l.requests > 0 && l.served == 0:
		reason = "nobody was served"
	case l.requests == 0 && l.acquires > 0 && l.holds == 0:
		reason = "nobody got the lock"
	default:
		return ""
	}
	if l.lastFailure != "" {
		reason += " (" + l.lastFailure + ")"
	}
	return reason
}
