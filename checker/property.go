package checker

import (
	"slices"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Property is something that a run can keep or break.
type Property string

// The properties.
const (
	Exclusion Property = "exclusion" // no two workers are inside at once
	Lease     Property = "lease"     // no two holds' promises overlap
	Stock     Property = "stock"     // the answers are those of one correct counter
	Progress  Property = "progress"  // buyers are served again once the faults have healed
	Handoff   Property = "handoff"   // no buyer goes on waiting for a lock that should be free
)

// rule says how one property is judged. Its check and its witness are in the
// file that bears its name, and what counts as evidence is in evidence.go.
type rule struct {
	property Property
	// importance is 1 for the property that matters most to a shop.
	importance int
	// inapplicable says why the property does not apply to a history, or returns "".
	inapplicable func(*ledger) string
	// violation returns the first violation, or nil.
	violation func(*ledger) *Witness
	// unexcused returns the first violation for which a lock of that kind has no
	// excuse. It is nil if nothing excuses the property.
	unexcused func(*ledger, Kind) *Witness
	// unproven says what the history lacks for the property to have held, or returns "".
	unproven func(*ledger) string
	// trustsLock says that a strategy which guards the store does not owe the property.
	trustsLock bool
}

// rules lists the properties in the order in which they are shown.
var rules = []rule{{
	property: Exclusion, importance: 4, trustsLock: true,
	inapplicable: (*ledger).noLock, unproven: (*ledger).noBuyerInside,
	violation: (*ledger).checkExclusion, unexcused: (*ledger).checkExclusionDuty,
}, {
	property: Lease, importance: 3, trustsLock: true,
	inapplicable: (*ledger).noPromises, unproven: (*ledger).noValidPromise,
	violation: (*ledger).checkLease, unexcused: (*ledger).checkLeaseDuty,
}, {
	property: Stock, importance: 1,
	inapplicable: (*ledger).noStock, unproven: (*ledger).noFinalAudit,
	violation: (*ledger).checkStock, unexcused: (*ledger).checkStockDuty,
}, {
	property: Progress, importance: 2,
	inapplicable: (*ledger).noProbes, unproven: (*ledger).noProbeOutcome,
	violation: (*ledger).checkProgress,
}, {
	property: Handoff, importance: 5,
	inapplicable: (*ledger).noHandoffLimit, unproven: (*ledger).noHandover,
	violation: (*ledger).checkHandoff,
}}

// Properties lists the properties in the order in which they are shown.
var Properties = propertiesOf(rules)

// ByImportance lists the properties from the one that matters most to a shop.
var ByImportance = propertiesOf(slices.SortedFunc(slices.Values(rules), func(a, b rule) int { return a.importance - b.importance }))

func propertiesOf(rules []rule) []Property {
	properties := make([]Property, len(rules))
	for i, r := range rules {
		properties[i] = r.property
	}
	return properties
}

// PropertyNamed returns a property, or an error that suggests the nearest name.
func PropertyNamed(name string) (Property, error) {
	if !slices.Contains(Properties, Property(name)) {
		return "", words.Unknown("property", name, Properties)
	}
	return Property(name), nil
}

// judge gives the verdict on one property. A violation stands however little else
// the run showed, unless the run is void.
func (r *rule) judge(l *ledger, kind Kind, ev evidence) Finding {
	if ev.void.Verdict != "" {
		return ev.void
	}
	if r.trustsLock && kind.GuardsStore() {
		return notApplicable("not a duty of a " + string(kind) + " strategy")
	}
	if reason := r.inapplicable(l); reason != "" {
		return notApplicable(reason)
	}
	witness := r.violation(l)
	violated := witness != nil
	if violated && r.unexcused != nil && kind.hasExcuses() {
		witness = r.unexcused(l, kind)
	}
	if witness != nil {
		witness.Sentence += l.clockNote()
		return Finding{Verdict: Broken, Witness: witness}
	}
	finding := ev.verdict(r.unproven(l))
	finding.Excused = violated
	return finding
}

func unknown(reason string) Finding { return Finding{Verdict: Unknown, Reason: reason} }

func notApplicable(reason string) Finding { return Finding{Verdict: NotApplicable, Reason: reason} }
