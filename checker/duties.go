package checker

import "github.com/lockbench/lockbench/history"

// Kind is the sort of lock that a strategy claims to be, which decides its
// duties. A strategies.Kind converts to it.
type Kind string

// The kinds.
const (
	Fixed    Kind = "fixed"     // a lease that is never renewed
	Renewing Kind = "renewing"  // a lease that is renewed while it is held
	Fenced   Kind = "fenced"    // a lease whose stale holders the store refuses
	LockFree Kind = "lock-free" // no lock at all
)

// GuardsStore reports whether a kind keeps the stock right without trusting a lock.
func (k Kind) GuardsStore() bool { return k == Fenced || k == LockFree }

// CheckDuties is Check for the duties of a kind. A property that the kind does
// not owe is n/a.
func CheckDuties(h *history.History, kind Kind) (Report, error) {
	report, err := Check(h)
	if err == nil && kind.GuardsStore() {
		report.Findings[Exclusion] = notApplicable("not a duty of a " + string(kind) + " strategy")
		report.Findings[Lease] = report.Findings[Exclusion]
	}
	return report, err
}

// DescribeDuties says what CheckDuties asks of a kind.
func DescribeDuties(kind Kind) string {
	if kind.GuardsStore() {
		return "stock and progress under every fault"
	}
	return "every property"
}
