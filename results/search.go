package results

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
	// Coverage is set when nothing was found.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Found is set when a run broke a duty or could not be finished. The cell's
	// Runs is then its place in the search.
	Found *Counterexample `json:"found,omitempty"`
}

// Coverage counts a search's runs by their number of faults.
type Coverage struct {
	None Tried `json:"no_fault"`
	One  Tried `json:"one_fault"`
	// Two counts, as possible, the pairs that begin with a placement in One.
	Two Tried `json:"two_faults"`
	// Mixes is the number of random mixes of several faults.
	Mixes int `json:"mixes"`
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
}

// mergeSearch adds another shard's search, and reports whether that settles the
// whole cell: an unsharded search would have stopped at the first find.
func (c *Cell) mergeSearch(more *Cell) bool {
	switch {
	case more.Search.Found != nil && (c.Search.Found == nil || more.Runs < c.Runs):
		*c = *more
	case c.Search.Found == nil && c.Search.Coverage != nil && more.Search.Coverage != nil:
		search, ours, theirs := *c.Search, c.Search.Coverage, more.Search.Coverage
		search.Coverage = &Coverage{ours.None.plus(theirs.None), ours.One.plus(theirs.One), ours.Two.plus(theirs.Two), ours.Mixes + theirs.Mixes}
		c.Search = &search
	}
	return c.Search.Found != nil
}

func (t Tried) plus(more Tried) Tried { return Tried{t.Runs + more.Runs, t.Possible + more.Possible} }
