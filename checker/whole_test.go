package checker_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

// The oracles here give porcupine a whole history, with models that know nothing
// of the checker's windows or its ordering of sales.

type lockCall struct {
	worker  string
	acquire bool
}

var wholeMutex = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		if call := input.(lockCall); call.acquire {
			return state == "", call.worker
		}
		return state == input.(lockCall).worker, ""
	},
}

func wholeExclusion(h *draft) bool {
	var ops []porcupine.Operation
	inside := map[string]bool{}
	for i, e := range h.Events {
		acquire := e.Op == history.Acquire && e.Type == history.OK
		if acquire || inside[e.Worker] && (e.Op == history.Crash || e.Op == history.Release && e.Type == history.Invoke) {
			inside[e.Worker] = acquire
			ops = append(ops, porcupine.Operation{Input: lockCall{e.Worker, acquire}, Call: int64(i), Return: int64(i)})
		}
	}
	return porcupine.CheckOperations(wholeMutex, ops)
}

// wholeLease asks, at each acquire, whether another worker is inside on the
// strength of a promise, even one that it has yet to get.
func wholeLease(h *draft) bool {
	until := map[string]time.Duration{}
	for i, e := range h.Events {
		if leaves(e) {
			delete(until, e.Worker)
		} else if e.Op == history.Acquire && e.Type == history.OK {
			promised := lastPromise(h.Events[i:])
			for _, other := range until {
				if other > e.T && promised > e.T {
					return false
				}
			}
			until[e.Worker] = promised
		}
	}
	return true
}

func leaves(e history.Event) bool {
	return e.Op == history.Crash || e.Op == history.Release && e.Type == history.Invoke
}

// lastPromise is how far the valid promises of the hold that events begin with reach.
func lastPromise(events []history.Event) (until time.Duration) {
	for _, e := range events {
		if e.Worker == events[0].Worker && leaves(e) {
			break
		} else if e.Worker == events[0].Worker && e.Op != history.Key && e.HasUntil && e.Until > e.T {
			until = max(until, e.Until)
		}
	}
	return until
}

// wholeStock lets an unknown outcome return after the audit, where it can do no harm.
func wholeStock(h *draft) bool {
	var ops []porcupine.Operation
	invoked, mayWrite := map[string]int{}, map[string]bool{}
	for i, e := range h.Events {
		op := porcupine.Operation{Input: e, Call: int64(invoked[e.Worker]), Return: int64(i)}
		switch {
		case e.Op == history.Deduct && e.Type == history.Invoke:
			invoked[e.Worker], mayWrite[e.Worker] = i, true
		case e.Op == history.Acquire:
			mayWrite[e.Worker] = e.Type == history.OK
		case e.Op == history.Audit:
			op.Call = int64(i)
			ops = append(ops, op)
		case e.Op == history.Deduct || e.Op == history.Crash && mayWrite[e.Worker]:
			if mayWrite[e.Worker] = false; e.Type == history.Info {
				op.Return = math.MaxInt64
			}
			ops = append(ops, op)
		}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return h.Stock["k"] },
		Step: func(state, input, _ any) (bool, any) {
			switch stock, e := state.(int64), input.(history.Event); {
			case e.Op == history.Audit:
				return stock == e.Left, stock
			case e.Type == history.Info:
				return true, max(0, stock-1)
			case e.Sold:
				return stock > 0 && e.Left == stock-1, e.Left
			default:
				return stock == 0, stock
			}
		},
	}, ops)
}

func TestWindowsAgreeWithWholeHistoryPorcupine(t *testing.T) {
	seeds := uint64(testenv.Size(20_000, 500, 150))
	for name, s := range map[string]shop{
		"small and wild":  {workers: 3, requests: 6, stock: 4, intrude: 0.05, stale: 0.5, garble: 0.1, unknown: 0.25, crash: 0.05, ttl: 8},
		"no lock":         {workers: 4, requests: 9, stock: 6, unlocked: true, stale: 0.05, garble: 0.05, unknown: 0.3, crash: 0.03},
		"several windows": {workers: 4, requests: 150, stock: 140, intrude: 0.001, stale: 0.5, garble: 0.003, unknown: 0.015, crash: 0.002, ttl: 12},
		"never quiet":     {workers: 5, requests: 200, stock: 130, unlocked: true, stale: 0.002, garble: 0.002, unknown: 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			seen := map[checker.Property][]checker.Verdict{}
			for seed := range seeds {
				h := s.generate(seed)
				report, err := checker.Check(h.packed())
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				for property, legal := range map[checker.Property]bool{
					checker.Exclusion: wholeExclusion(h), checker.Lease: wholeLease(h), checker.Stock: wholeStock(h),
				} {
					finding := report.Findings[property]
					if broken := finding.Verdict == checker.Broken; broken == legal || broken && finding.Witness.Sentence == "" {
						t.Fatalf("seed %d: %s is %+v, but whole-history porcupine says legal = %v", seed, property, finding, legal)
					}
					seen[property] = append(seen[property], finding.Verdict)
				}
			}
			for property, verdicts := range seen {
				if (property == checker.Stock || !s.unlocked) && (!slices.Contains(verdicts, checker.Held) || !slices.Contains(verdicts, checker.Broken)) {
					t.Errorf("the histories do not both keep and break %s", property)
				}
			}
		})
	}
}
