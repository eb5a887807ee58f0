package results

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
)

// Search is what a search of one strategy covered or found. Its cell's verdicts
// are of the strategy's duties alone: a violation outside them is not counted.
type Search struct {
	// Duties says what the strategy's kind must keep, and under which faults.
	Duties string `json:"duties"`
	// Workloads describes each small workload that faults were placed in.
	Workloads []string `json:"workloads"`
	// Places says where in a run a fault is placed.
	Places string `json:"places"`
	// Faults lists the sorts of fault that were tried.
	Faults []string `json:"faults"`
	// Coverage and Stalls are set unless the search was ended early, by a find.
	Coverage *Coverage `json:"coverage,omitempty"`
	Stalls   []Stall   `json:"stalls,omitempty"`
	// Found is set when a run broke a duty or could not be finished. The cell's
	// Runs is then its place in the search.
	Found *Counterexample `json:"found,omitempty"`
	// Dismissed counts the finds of a search in real time that never came back on real
	// processes. They are not violations.
	Dismissed int `json:"dismissed,omitempty"`
	// Elapsed is how long the budget's runs took, in a search in real time.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
	// Several holds a cell for each bug, if there is more than one. The search's own
	// cell is then the first of them, with every property broken that any of them breaks.
	Several []Cell `json:"several,omitempty"`
}

// Stall is the longest that one fault of a kind kept buyers waiting.
type Stall struct {
	// Fault is the kind of fault, and Story tells the one that did it.
	Fault string `json:"fault"`
	Story string `json:"story"`
	// Extra leaves out the fault's own length, and the longest stall with no fault.
	Extra time.Duration `json:"extra_ns"`
	// TTL and Timeout are those of the workload.
	TTL     time.Duration `json:"ttl_ns"`
	Timeout time.Duration `json:"timeout_ns"`
	Replay  string        `json:"replay"`
}

// Coverage counts a search's runs by their number of faults.
type Coverage struct {
	None Tried `json:"no_fault"`
	One  Tried `json:"one_fault"`
	// Two counts, as possible, the pairs whose first fault leads to a new state.
	Two Tried `json:"two_faults"`
	// Mixes is the number of random mixes of several faults.
	Mixes int `json:"mixes"`
	// MergedStates counts the states after one fault that another run had reached
	// already, and in which no second fault was therefore tried.
	MergedStates int `json:"merged_states,omitempty"`
	// WholeWorkloads counts the workloads on which every single fault was tried.
	WholeWorkloads int `json:"whole_workloads,omitempty"`
	// Stalled counts the runs in real time that the machine disturbed in every try. The other counts leave them out.
	Stalled int `json:"stalled,omitempty"`
}

// Tried is how many of the possible runs were made.
type Tried struct {
	Runs     int `json:"runs"`
	Possible int `json:"possible"`
}

// Counterexample is the smallest scenario that a search found to break a duty.
type Counterexample struct {
	// YAML is the scenario, as a file that run and replay accept.
	YAML     string `json:"yaml"`
	Faults   int    `json:"faults"`
	Workers  int    `json:"workers"`
	Requests int    `json:"requests"`
	// Bug tells it from the search's other finds. Last says that the search ended with it.
	Bug  string `json:"bug,omitempty"`
	Last bool   `json:"last,omitempty"`
	// Confirmed is set by a search in real time.
	Confirmed *Confirmation `json:"confirmed,omitempty"`
}

// Confirmation says how often a find came back on real processes with real signals.
type Confirmation struct {
	CameBack int `json:"came_back"`
	Tries    int `json:"tries"`
}

// Finds returns a cell for each counter-example of a search, in the order found.
func (c *Cell) Finds() []Cell {
	switch {
	case c.Search == nil || c.Search.Found == nil:
		return nil
	case len(c.Search.Several) > 0:
		return c.Search.Several
	}
	only, search := *c, *c.Search
	search.Coverage, search.Stalls, only.Search = nil, nil, &search
	return []Cell{only}
}

// SetFinds makes a search's cell that of its counter-examples, if it has any.
func (c *Cell) SetFinds(finds []Cell) {
	if len(finds) == 0 {
		return
	}
	search := *c.Search
	*c = finds[0]
	search.Found, search.Several, c.Search = c.Search.Found, nil, &search
	if len(finds) > 1 {
		search.Several = finds
	}
	c.Properties = Properties{}
	for _, property := range checker.Properties {
		worst := slices.MaxFunc(finds, func(a, b Cell) int {
			return rank(a.Properties.Of(property).Verdict) - rank(b.Properties.Of(property).Verdict)
		})
		c.Properties[property] = worst.Properties.Of(property)
	}
}

// mergeSearch adds another shard's search, and reports whether that settles the
// whole cell, as any find does.
func (c *Cell) mergeSearch(more *Cell) bool {
	finds := slices.Concat(c.Finds(), more.Finds())
	slices.SortStableFunc(finds, func(a, b Cell) int { return cmp.Compare(a.Runs, b.Runs) })
	var distinct []Cell
	for _, f := range finds {
		if !slices.ContainsFunc(distinct, func(earlier Cell) bool {
			return earlier.Search.Found.Bug == f.Search.Found.Bug || earlier.Search.Found.Last && earlier.Runs < f.Runs
		}) {
			distinct = append(distinct, f)
		}
	}
	search := *c.Search
	if ours, theirs := search.Coverage, more.Search.Coverage; ours != nil && theirs != nil {
		search.Coverage = &Coverage{
			None: ours.None.plus(theirs.None), One: ours.One.plus(theirs.One), Two: ours.Two.plus(theirs.Two),
			Mixes: ours.Mixes + theirs.Mixes, MergedStates: ours.MergedStates + theirs.MergedStates, WholeWorkloads: ours.WholeWorkloads,
		}
	} else {
		search.Coverage, search.Stalls = nil, nil
	}
	c.Search = &search
	c.SetFinds(distinct)
	return len(distinct) > 0
}

func (t Tried) plus(more Tried) Tried { return Tried{t.Runs + more.Runs, t.Possible + more.Possible} }
