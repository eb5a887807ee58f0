package history

import (
	"iter"
	"sort"
	"time"
)

// Log is a list of events. It packs each into about 20 bytes, a quarter of an Event, and never
// copies a long list to grow it. The zero value is empty. Any number of goroutines may read
// it while none changes it.
type Log struct {
	// pages holds the heads. Every page but the last has headsPerPage of them.
	pages  [][]head
	length int
	bodies bodies
}

// head is the part of an event that can be read with no unpacking.
type head struct {
	T      time.Duration
	Body   bodyPlace
	Type   Type
	Op     Op
	Has    parts
	Worker uint8
}

const headsPerPage = 1 << 14

// LogOf returns a log of some events.
func LogOf(events ...Event) (l Log) {
	for i := range events {
		l.Append(events[i])
	}
	return l
}

func (l *Log) head(i int) *head { return &l.pages[uint(i)/headsPerPage][uint(i)%headsPerPage] }

// Len is the number of events.
func (l *Log) Len() int { return l.length }

// At returns the i-th event. Its Detail is shared, and must not be changed.
func (l *Log) At(i int) (e Event) {
	l.bodies.unpack(l.head(i), &e)
	return e
}

// Time is At(i).T, and quicker.
func (l *Log) Time(i int) time.Duration { return l.head(i).T }

// Op is At(i).Op, and quicker.
func (l *Log) Op(i int) Op { return l.head(i).Op }

// Type is At(i).Type, and quicker.
func (l *Log) Type(i int) Type { return l.head(i).Type }

// Worker is At(i).Worker, and quicker.
func (l *Log) Worker(i int) string { return l.bodies.worker(l.head(i)) }

// All yields each event with its index.
func (l *Log) All() iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for i := range l.length {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Of yields the events of one operation with their indexes. It unpacks no others.
func (l *Log) Of(op Op) iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for i := range l.length {
			if l.Op(i) == op && !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Any reports whether some event of an operation matches.
func (l *Log) Any(op Op, match func(Event) bool) bool {
	for _, e := range l.Of(op) {
		if match(e) {
			return true
		}
	}
	return false
}

// Unpack returns all the events.
func (l *Log) Unpack() []Event {
	events := make([]Event, l.length)
	for i := range events {
		events[i] = l.At(i)
	}
	return events
}

// Equal reports whether two logs have the same events, whatever lines those were read from.
func (l Log) Equal(other Log) bool {
	same := l.length == other.length
	for i := 0; same && i < l.length; i++ {
		a, b := l.At(i), other.At(i)
		same = a.Info() == b.Info()
		a.Detail, a.Line, b.Detail, b.Line = nil, 0, nil, 0
		same = same && a == b
	}
	return same
}

// Append adds an event at the end.
func (l *Log) Append(e Event) { l.Insert(l.length, e) }

// Insert adds an event before the i-th. It takes time for each event that follows.
func (l *Log) Insert(i int, e Event) {
	switch {
	case l.length == 0:
		l.pages = [][]head{make([]head, 0, 256)} // Most logs are those of a search, and stay short.
	case l.length%headsPerPage == 0:
		l.pages = append(l.pages, make([]head, 0, headsPerPage))
	}
	last := &l.pages[len(l.pages)-1]
	*last = append(*last, head{})
	for at := l.length; at > i; at-- {
		*l.head(at) = *l.head(at - 1)
	}
	l.length++
	l.Set(i, e)
}

// Set replaces the i-th event.
func (l *Log) Set(i int, e Event) { *l.head(i) = l.bodies.pack(&e) }

// FirstAt returns the index of the first event at time t or later, or Len. The log must be in order.
func (l *Log) FirstAt(t time.Duration) int {
	return sort.Search(l.length, func(i int) bool { return l.Time(i) >= t })
}

// Sort puts the events in order of time. Those of equal times come in the order in which they were added.
func (l *Log) Sort() {
	if !sort.IsSorted(byTime{l}) {
		sort.Sort(byTime{l})
	}
}

type byTime struct{ *Log }

func (l byTime) Swap(i, j int) { *l.head(i), *l.head(j) = *l.head(j), *l.head(i) }

func (l byTime) Less(i, j int) bool {
	a, b := l.head(i), l.head(j)
	return a.T < b.T || a.T == b.T && a.Body < b.Body
}
