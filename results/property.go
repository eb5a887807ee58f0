package results

import (
	"cmp"
	"slices"

	"github.com/lockbench/lockbench/checker"
)

// Properties holds a cell's verdicts by name. It lacks any property that the
// lockbench which made the results did not know.
type Properties map[checker.Property]*Property

// Of returns the verdict on a property. One that p lacks is n/a.
func (p Properties) Of(property checker.Property) *Property {
	return cmp.Or(p[property], &Property{Verdict: checker.NotApplicable, Reason: "not checked"})
}

// plus joins the verdicts of two sets of runs. It changes neither, since copies of a cell share them.
func (p Properties) plus(more Properties) Properties {
	sum := Properties{}
	for _, property := range checker.Properties {
		for _, next := range []*Property{p[property], more[property]} {
			if next != nil {
				sum[property] = next.plus(sum[property])
			}
		}
	}
	return sum
}

// Property is the verdict of a cell's runs: broken if any broke, otherwise unknown
// if any was, otherwise held if any held. A run in which no chance-driven fault
// fired is unknown too, but it decides the verdict only if no other run was tested.
type Property struct {
	Verdict checker.Verdict `json:"verdict"`
	// Untested says that the verdict is unknown only because no chance-driven fault fired in any run.
	Untested   bool `json:"untested,omitempty"`
	BrokenRuns int  `json:"broken_runs"`
	// UndecidedRuns is the number of runs in which the property was unknown or n/a.
	UndecidedRuns int `json:"undecided_runs,omitempty"`
	// Seed is the lowest seed with this verdict. The fields below come from its run.
	Seed    int64            `json:"seed"`
	Reason  string           `json:"reason,omitempty"`
	Witness *checker.Witness `json:"witness,omitempty"`
	// Replay is the command that makes that run again, if there is one.
	Replay string `json:"replay,omitempty"`
}

func newProperty(f checker.Finding, seed int64) *Property {
	if f.Excused && f.Verdict == checker.Held { // The duty was done, but to say "held" would be false.
		f.Verdict, f.Reason = checker.NotApplicable, "it broke, but only where a fault excuses that"
	}
	p := &Property{Verdict: f.Verdict, Untested: f.Untested && f.Verdict == checker.Unknown, Seed: seed, Reason: f.Reason, Witness: f.Witness}
	if p.Verdict == checker.Broken {
		p.BrokenRuns = 1
	} else if !p.Decided() {
		p.UndecidedRuns = 1
	}
	return p
}

// Decided reports whether the verdict is held or broken.
func (p *Property) Decided() bool { return p.Verdict == checker.Held || p.Verdict == checker.Broken }

// severity orders verdicts from the one that any other overrides.
var severity = []checker.Verdict{checker.NotApplicable, checker.Held, checker.Unknown, checker.Broken}

func rank(v checker.Verdict) int { return slices.Index(severity, v) }

// weight orders the verdicts of runs as rank does, but puts an untested run between n/a and held.
func (p *Property) weight() int {
	if p.Untested {
		return 2*rank(checker.Held) - 1
	}
	return 2 * rank(p.Verdict)
}

func (p *Property) plus(other *Property) *Property {
	sum := *p
	if other == nil {
		return &sum
	}
	if cmp.Or(p.weight()-other.weight(), cmp.Compare(other.Seed, p.Seed), cmp.Compare(other.Reason, p.Reason)) < 0 {
		sum = *other
	}
	sum.BrokenRuns, sum.UndecidedRuns = p.BrokenRuns+other.BrokenRuns, p.UndecidedRuns+other.UndecidedRuns
	return &sum
}
