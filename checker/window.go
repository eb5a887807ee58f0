package checker

import (
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"
)

// windowSize is the most operations that porcupine gets at once. It copies a
// set with one bit for each operation at every step, so a whole history would
// take quadratic time, while 64 bits are one word.
const windowSize = 64

// Window is a stretch of one key's operations that porcupine can judge alone.
type Window struct {
	// Initial is the stock before the window. A lock's window starts unlocked.
	Initial    int64       `json:"initial,omitempty"`
	Operations []Operation `json:"operations"`
}

// Operation is one step of the mutex or the counter. Call and Return give only
// an order, in which equal values are concurrent.
type Operation struct {
	Worker string `json:"worker"`
	Action Action `json:"action"`
	// Value is the stock that a sale leaves or a read sees.
	Value int64 `json:"value,omitempty"`
	// Turn is the operation's place in the one order that could be legal, which
	// spares porcupine a search. The locks of a stored window may have none.
	Turn   int   `json:"turn,omitempty"`
	Call   int64 `json:"call"`
	Return int64 `json:"return"`
}

// Action is what an operation does to the model.
type Action string

// The actions of the mutex, then those of the counter.
const (
	lock   Action = "lock"
	unlock Action = "unlock"

	sell Action = "sell"
	see  Action = "see"
	// barrier stands for all earlier windows: it is called when the last of their operations was.
	barrier Action = "earlier operations"
)

// mutex is an owner-aware mutex. Its state is the last operation.
var mutex = porcupine.Model{
	Init: func() any { return &Operation{Action: unlock} },
	Step: func(state, input, _ any) (bool, any) {
		last, op := state.(*Operation), input.(*Operation)
		inTurn := op.Turn == 0 || op.Turn == last.Turn+1
		return inTurn && op.Action != last.Action && (op.Action == lock || op.Worker == last.Worker), op
	},
	DescribeState: func(state any) string {
		if last := state.(*Operation); last.Action == lock {
			return "held by " + last.Worker
		}
		return "free"
	},
}

// counter is a counter that only falls, by one, and never below zero. Its state
// is the last operation, whose Value is the stock.
func counter(initial int64) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return &Operation{Turn: -1, Value: initial} },
		Step: func(state, input, _ any) (bool, any) {
			last, op := state.(*Operation), input.(*Operation)
			return op.Turn == last.Turn+1 && op.follows(last.Value), op
		},
		DescribeState: func(state any) string { return fmt.Sprintf("%d left", state.(*Operation).Value) },
	}
}

func (op *Operation) follows(stock int64) bool {
	if op.Action == sell {
		return stock > 0 && op.Value == stock-1
	}
	return op.Value == stock
}

func (w *Window) model() porcupine.Model {
	if first := w.Operations[0].Action; first == lock || first == unlock {
		return mutex
	}
	return counter(w.Initial)
}

func (w *Window) forPorcupine(ops []porcupine.Operation) []porcupine.Operation {
	for i := range w.Operations {
		op := &w.Operations[i]
		ops = append(ops, porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
	}
	return ops
}

// legal asks porcupine. Each model admits one order only, so the search takes
// at most windowSize² steps and needs no other bound.
func (w *Window) legal() bool {
	var ops [windowSize]porcupine.Operation
	return porcupine.CheckOperations(w.model(), w.forPorcupine(ops[:0]))
}

// linearized returns the indices of the longest legal sequence that porcupine finds.
func (w *Window) linearized() []int {
	_, info := porcupine.CheckOperationsVerbose(w.model(), w.forPorcupine(nil), 0)
	var longest []int
	for _, partial := range info.PartialLinearizations()[0] {
		if len(partial) > len(longest) {
			longest = partial
		}
	}
	return longest
}

// Porcupine returns the window as porcupine's model and operations, with a lane
// for each worker and a description of each step, for a report to draw.
func (w *Window) Porcupine() (porcupine.Model, []porcupine.Operation, error) {
	if len(w.Operations) == 0 || len(w.Operations) > windowSize {
		return porcupine.Model{}, nil, fmt.Errorf("a window has from 1 to %d operations, not %d", windowSize, len(w.Operations))
	}
	ops := w.forPorcupine(nil)
	var workers []string
	for i := range ops {
		op := &w.Operations[i]
		if op.Return < op.Call {
			return porcupine.Model{}, nil, fmt.Errorf("operation %d of the window returns before it is called", i+1)
		}
		if !slices.Contains(workers, op.Worker) {
			workers = append(workers, op.Worker)
		}
		ops[i].ClientId = slices.Index(workers, op.Worker)
	}
	model := w.model()
	model.DescribeOperation = func(input, _ any) string { return input.(*Operation).describe() }
	return model, ops, nil
}

func (op *Operation) describe() string {
	switch op.Action {
	case lock:
		return op.Worker + " locks"
	case unlock:
		return op.Worker + " unlocks"
	case sell:
		return fmt.Sprintf("%s sells, leaving %d", op.Worker, op.Value)
	case see:
		return fmt.Sprintf("%s sees %d", op.Worker, op.Value)
	case barrier:
	}
	return string(barrier)
}

// compact renumbers a window's ranks from 1, so that it stores and draws well.
func (w *Window) compact() *Window {
	var ranks []int64
	for _, op := range w.Operations {
		ranks = append(ranks, op.Call, op.Return)
	}
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	out := &Window{w.Initial, slices.Clone(w.Operations)}
	for i := range out.Operations {
		op := &out.Operations[i]
		op.Call, op.Return = int64(slices.Index(ranks, op.Call)+1), int64(slices.Index(ranks, op.Return)+1)
	}
	return out
}
