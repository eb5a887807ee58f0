package story

import (
	"github.com/lockbench/lockbench/history"
)

// margin is how many events of its key a story can see on either side of its subject. No
// story tells nearly as many, and a history of millions need not be unpacked.
const margin = 100_000

// excerpt returns a story's key, and the events that it can be made of: those of the key around its subject,
// and all the faults, crashes and probes. The subject is the violations, or else the first fault.
func excerpt(log *history.Log, broke []violation) (key string, events []history.Event) {
	key, first, end := subject(log, broke)
	onKey := func(i int) bool { return concernsOneKey(log.Op(i)) && log.At(i).Key == key }
	for seen := 0; first > 0 && seen < margin; first-- {
		if onKey(first - 1) {
			seen++
		}
	}
	for seen := 0; end < log.Len() && seen < margin; end++ {
		if onKey(end) {
			seen++
		}
	}
	// The last sale before the excerpt says how much stock was left.
	sale := first - 1
	for sale >= 0 && (log.Op(sale) != history.Deduct || !onKey(sale) || !log.At(sale).Sold) {
		sale--
	}
	for i := range log.Len() {
		if op := log.Op(i); op != history.Command && !concernsOneKey(op) || i == sale || first <= i && i < end && onKey(i) {
			events = append(events, log.At(i))
		}
	}
	return key, events
}

func concernsOneKey(op history.Op) bool { return isCall(op) || op == history.Key }

// subject returns the key that a story is about, and the indexes between which its subject lies.
func subject(log *history.Log, broke []violation) (key string, first, end int) {
	if broke == nil {
		first, _ = firstFired(log)
		for end = first; end < log.Len() && key == ""; end++ {
			key = log.At(end).Key
		}
		return key, first, end
	}
	first = log.Len()
	for _, v := range broke {
		key, first, end = v.Key, min(first, log.FirstAt(v.From)), max(end, log.FirstAt(v.At+1))
	}
	return key, first, end
}

// firstFired returns the index of the first fault that fired, or zero and false.
func firstFired(log *history.Log) (int, bool) {
	for i, e := range log.Of(history.Fault) {
		if fired(&e) {
			return i, true
		}
	}
	return 0, false
}
