package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// clock returns a function that tells the moments of one sentence. It counts
// from the history's origin, with enough digits to tell those moments apart.
func (l *ledger) clock(moments ...time.Duration) func(time.Duration) string {
	moments = slices.Compact(slices.Sorted(slices.Values(moments)))
	origin := l.Origin()
	tell := func(t time.Duration) string { return words.Duration(t - origin) }
	alike := func(a, b time.Duration) bool { return tell(a) == tell(b) }
	for digits, unit := 1, time.Second/10; len(slices.CompactFunc(slices.Clone(moments), alike)) < len(moments) && unit > 0; digits, unit = digits+1, unit/10 {
		tell = func(t time.Duration) string {
			t = (t - origin).Round(unit)
			return fmt.Sprintf("%s.%0*d s", words.Number(int64(t/time.Second)), digits, int64(t.Abs()%time.Second/unit))
		}
	}
	return tell
}

// clockNote ends a sentence whose times are not those of the history's own clock.
func (l *ledger) clockNote() string {
	if l.Origin() == 0 {
		return ""
	}
	return " (times count from the history's first event)"
}

// mishaps phrases the first faults that struck a worker or its server between
// two events: "froze for 15 s".
func (l *ledger) mishaps(worker string, from, to index) []string {
	var phrases []string
	first, _ := slices.BinarySearch(l.faults, from)
	for _, i := range l.faults[first:] {
		if i > to || len(phrases) == 2 {
			break
		}
		if e := l.event(i); e.Strikes(worker) && e.Info().Note != "" {
			phrases = append(phrases, e.Info().Note)
		}
	}
	return phrases
}

// include adds a worker to the witness, unless it is there already.
func (w *Witness) include(worker string) {
	if worker != "" && !slices.Contains(w.Workers, worker) {
		w.Workers = append(w.Workers, worker)
	}
}

func inBrackets(note string) string {
	if note == "" {
		return ""
	}
	return " (" + note + ")"
}

func nodeName(e history.Event) string { return cmp.Or(e.Info().Node, "Redis") }
