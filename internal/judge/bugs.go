package judge

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
)

// One bug breaks several properties in a chain: a stolen lease lets two in, who spoil the stock.
var chains = []struct {
	// properties run from the cause to the effect.
	properties []checker.Property
	// cause names what became of the lock's key, or returns "" if that says nothing.
	cause func(*history.History, *checker.Witness) string
}{
	{[]checker.Property{checker.Lease, checker.Exclusion, checker.Stock}, causeOfClash},
	{[]checker.Property{checker.Progress, checker.Handoff}, causeOfWait},
}

// symptoms returns a symptom for each chain that a run broke. Two runs with the same
// symptom most likely show the same bug.
func symptoms(h *history.History, report checker.Report) (found []engine.Symptom) {
	for number, chain := range chains {
		first := slices.IndexFunc(chain.properties, func(p checker.Property) bool { return report.Findings[p].Verdict == checker.Broken })
		if first >= 0 {
			property := chain.properties[first]
			found = append(found, engine.Symptom{Chain: number, Property: property, Cause: chain.cause(h, report.Findings[property].Witness)})
		}
	}
	return found
}

func causeOfClash(h *history.History, w *checker.Witness) (cause string) {
	owners := map[string]string{}
	ownsNoKey := func(worker string) bool {
		return len(owners) > 0 && !slices.Contains(slices.Collect(maps.Values(owners)), worker)
	}
	for e := range eventsUpTo(h, w) {
		switch change := e.Info(); {
		case e.Op == history.Renew && e.Type == history.OK && (e.T == w.At || e.Until > e.T && ownsNoKey(e.Worker)):
			return "false renewal"
		case e.Op != history.Key:
		case change.Name == history.KeySet || change.Name == history.KeyRestore:
			owners[change.Node] = e.Worker
		case change.Name == history.KeyExpire:
			owners[change.Node] = ""
		case change.Name == history.KeyExtend && e.Worker != owners[change.Node]:
			cause = "false renewal"
		case change.Name == history.KeyDelete && (e.Worker != owners[change.Node] || e.T >= w.From):
			cause = "key deleted"
		}
	}
	return cause
}

// causeOfWait looks at the key as it was at the end of the wait. One that is younger than a lease
// says nothing, since waiters set keys too. A history from real servers does not show keys at all.
func causeOfWait(h *history.History, w *checker.Witness) (cause string) {
	type life struct{ from, until time.Duration }
	keys := map[string]life{}
	for e := range eventsUpTo(h, w) {
		if change := e.Info(); e.Op == history.Key {
			key := life{e.T, e.Until}
			if change.Name == history.KeyExtend {
				key.from = keys[change.Node].from
			}
			keys[change.Node], cause = key, "key free"
		}
	}
	for _, key := range keys {
		if key.until == history.UntilRelease {
			return "no expiry"
		} else if key.until >= w.At && w.At-key.from > h.TTL {
			cause = "key kept"
		}
	}
	return cause
}

// eventsUpTo yields the events on a witness's key until its violation is complete.
func eventsUpTo(h *history.History, w *checker.Witness) iter.Seq[history.Event] {
	return func(yield func(history.Event) bool) {
		for _, e := range h.Events.All() {
			if e.T > w.At || e.Key == w.Key && !yield(e) {
				return
			}
		}
	}
}
