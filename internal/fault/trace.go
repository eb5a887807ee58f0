package fault

// Placement selects one point of a run, as a fault's fields would.
type Placement struct {
	Place
	Nth int
}

// trace lists the points that a run passed after its last fault. Up to any of
// them, a run with one more fault there is the same run.
type trace struct {
	arrivals   map[Place]*arrivals
	placements []Placement
}

// Trace makes the plan note its points. Call it before the workload starts.
func (p *Plan) Trace() { p.trace = &trace{arrivals: map[Place]*arrivals{}} }

// Placements returns the traced points since the last fault fired.
func (p *Plan) Placements() []Placement {
	if p.trace == nil {
		return nil
	}
	return p.trace.placements
}

func (t *trace) add(pt *Point) {
	if t == nil {
		return
	}
	a := t.arrivals[pt.Place]
	if a == nil {
		a = &arrivals{}
		t.arrivals[pt.Place] = a
	}
	if a.add(pt) {
		t.placements = append(t.placements, Placement{pt.Place, a.count})
	}
}

// restart keeps the latest point, at which a second fault can strike as well.
func (t *trace) restart() {
	if t != nil && len(t.placements) > 0 {
		t.placements = t.placements[len(t.placements)-1:]
	}
}
