package judge

import (
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
)

// One bug breaks several properties in a chain: a stolen lease lets two in, who
// spoil the stock. Each chain lists its properties from the cause to the effect.
var chains = [][]checker.Property{{checker.Lease, checker.Exclusion, checker.Stock}, {checker.Progress, checker.Handoff}}

// symptoms returns a symptom for each chain that a run broke. Two runs with the same
// symptom most likely show the same bug.
func symptoms(h *history.History, report checker.Report) (found []engine.Symptom) {
	for number, chain := range chains {
		first := slices.IndexFunc(chain, func(p checker.Property) bool { return report.Findings[p].Verdict == checker.Broken })
		if first >= 0 {
			symptom := engine.Symptom{Chain: number, Property: chain[first]}
			if symptom.Cause = fateOfKey(h, report.Findings[chain[first]].Witness); symptom.Cause == "" {
				symptom.Stage = stageOf(firstFault(h))
			}
			found = append(found, symptom)
		}
	}
	return found
}

// fateOfKey names what happened to the lock's key in Redis, where that alone points
// to the flaw. It returns "" if the key merely expired, or nothing happened to it.
func fateOfKey(h *history.History, w *checker.Witness) (fate string) {
	owners := map[string]string{}
	var unlimited bool
	for i := range h.Events {
		e := &h.Events[i]
		if e.T > w.At {
			break
		} else if e.Op != history.Key || e.Key != w.Key {
			continue
		}
		switch change := e.Info(); {
		case change.Name == history.KeySet:
			owners[change.Node] = e.Worker
		case change.Name != history.KeyExpire && change.Name != history.KeyLost && e.Worker != owners[change.Node] && e.T >= w.From:
			fate = "another's key: " + change.Name
		}
		unlimited = e.HasUntil && e.Until == history.UntilRelease
	}
	if fate == "" && unlimited {
		return "no expiry"
	}
	return fate
}

// firstFault returns the event of the first fault that fired, or nil.
func firstFault(h *history.History) *history.Event {
	i := slices.IndexFunc(h.Events, func(e history.Event) bool { return e.Op == history.Fault && e.Type == history.Info })
	if i < 0 {
		return nil
	}
	return &h.Events[i]
}

// stageOf says which part of a lock's code a fault has tested.
func stageOf(fault *history.Event) string {
	switch {
	case fault == nil:
		return ""
	case fault.Info().Effect == history.Forgets:
		return "node"
	}
	return stage(fault.Info().Step)
}
