package checker

import (
	"time"

	"github.com/lockbench/lockbench/history"
)

// index is a place in the history's events, or in one of the ledger's lists.
type index = int32

const none index = -1

// ledger is a history with each call paired to its answer.
type ledger struct {
	*history.History
	// keys are in order of first use.
	keys    []*keyLedger
	byName  map[string]*keyLedger
	workers map[string]*workerLedger
	// probing gives the place in probes of each worker's unanswered probe.
	probing map[string]index

	// probes are in the order in which they began.
	probes                         []call
	faults, unfired, links, stalls []index
	aborted                        index

	requests, acquires, holds int
	// inside, forgetting and troubles keep the results of twoInside, forgetful and troubleOf.
	inside     **clash
	forgetting spans
	troubles   map[string]*trouble
}

// keyLedger lists what was done with one key, in the order in which each thing began.
type keyLedger struct {
	name string
	// waits are the calls to acquire.
	waits    []call
	holds    []hold
	promises []promise
	releases []release
	requests []request
	// audits are those that succeeded, in the order of their answers.
	audits []call
	// earlyRenewals came before the first hold.
	earlyRenewals []index
}

// call runs from an invoke to its answer, which is none if it never came. For a
// wait or a release, the worker's crash takes the place of the answer.
type call struct{ invoke, answer index }

// hold is the time for which a worker is inside.
type hold struct {
	// invoke and start are the call and the return of the acquire. end is the call
	// of the release or the crash, or none.
	invoke, start, end index
	// promise is the event of the promise that reaches furthest, among those still
	// valid on arrival. It may be none.
	promise index
	// release is the place in keyLedger.releases of the release that ended it, or none.
	release index
}

// promise is an acquire or a renewal that has an "until", and its place in keyLedger.holds.
type promise struct{ event, hold index }

type release struct {
	call
	// since is the invoke of its request, or else of its acquire.
	since index
}

type request struct {
	call
	// outcome is OK, Fail or Info, even for a request that has no answer.
	outcome history.Type
	// ended is the answer, or the crash that took its place.
	ended index
	// firstHold and lastHold are places in keyLedger.holds, or none if it never got the lock.
	firstHold, lastHold index
}

func readLedger(h *history.History) (*ledger, error) {
	l := &ledger{
		History: h, aborted: none,
		byName: map[string]*keyLedger{}, workers: map[string]*workerLedger{}, probing: map[string]index{},
	}
	if h.Handoff > 0 && h.TTL <= 0 {
		return nil, &history.LineError{Line: 1, Err: errNoTTL}
	}
	for i := range h.Events.Len() {
		if err := l.enter(index(i)); err != nil {
			return nil, &history.LineError{Line: l.line(index(i)), Err: err}
		}
	}
	return l, l.checkEarlyRenewals()
}

// add is append, for the item of event i. A long list that is full grows at once to the
// length that its pace so far predicts, since each copy on the way would stay in memory.
func add[T call | hold | promise | release | request](l *ledger, i index, list []T, item T) []T {
	const long = 50_000
	if len(list) == cap(list) && len(list) >= long {
		expected := int(float64(len(list)) * float64(l.Events.Len()) / float64(i))
		list = append(make([]T, 0, expected+expected/32), list...)
	}
	return append(list, item)
}

// line is where an event stands in its file, or would if it were written.
func (l *ledger) line(i index) int {
	if line := l.event(i).Line; line > 0 {
		return int(line)
	}
	return int(i) + 2
}

func (l *ledger) event(i index) history.Event { return l.Events.At(int(i)) }

func (l *ledger) op(i index) history.Op { return l.Events.Op(int(i)) }

func (l *ledger) time(i index) time.Duration { return l.Events.Time(int(i)) }

func (l *ledger) worker(i index) string { return l.Events.Worker(int(i)) }

// byBuyer reports whether an event belongs to a buyer's request, and not a probe's.
func (l *ledger) byBuyer(i index) bool { return !history.IsProbe(l.worker(i)) }

// crashed reports whether what ended a hold or a call was a crash.
func (l *ledger) crashed(end index) bool { return end != none && l.op(end) == history.Crash }

func (l *ledger) answered(c call) bool { return c.answer != none && !l.crashed(c.answer) }

// outcome is the type of a call's answer, or Info if it has none.
func (l *ledger) outcome(c call) history.Type {
	if !l.answered(c) {
		return history.Info
	}
	return l.Events.Type(int(c.answer))
}
