package checker

import (
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
)

// trouble is when faults stood between one server and the lock nodes.
type trouble struct {
	// hindered is the time for which it was stopped, or its commands were late or failing.
	hindered spans
	// chained is hindered, with the gaps closed that are too short to recover in.
	chained spans
	// failures are its faults that fail commands, in order of their start.
	failures []failure
}

type failure struct {
	from time.Duration
	// twoUntil is the latest time that two of the failures so far, this one included, reach.
	twoUntil time.Duration
}

// lasts returns the time that a fault, or the hold-up of a link, took.
func lasts(e history.Event) span {
	if length := e.Info().For; e.Op == history.Link {
		return span{e.T - max(0, length), e.T}
	}
	return span{e.T, after(e.T, e.Info().For)}
}

// disturbsTraffic reports whether an event says that commands were late or failed.
func disturbsTraffic(e history.Event) bool {
	detail := e.Info()
	return detail.Effect == history.Delays || detail.Effect == history.Fails || e.Op == history.Link && detail.Name == history.LinkHeld
}

// hindersLock reports whether an event kept a server from talking to the lock nodes.
func hindersLock(e history.Event) bool {
	return e.Info().Effect == history.Stops || disturbsTraffic(e) && e.Info().Node != history.StoreNode
}

// hindersStore reports whether an event can make a write to the store land late.
func hindersStore(e history.Event) bool {
	return disturbsTraffic(e) && slices.Contains(strings.Split(e.Info().Node, ","), history.StoreNode)
}

// eachFault visits the faults that fired, in order, and then the link events.
func (l *ledger) eachFault(visit func(history.Event)) {
	for _, i := range slices.Concat(l.faults, l.links) {
		visit(l.event(i))
	}
}

// settling is the time that the checker allows for what was under way when a fault ended.
func (l *ledger) settling() time.Duration { return (l.TTL - 1) / 10 }

// troubleOf returns the trouble of a worker's server, which includes that of the nodes themselves.
func (l *ledger) troubleOf(worker string) *trouble {
	server := history.ServerOf(worker)
	if t := l.troubles[server]; t != nil {
		return t
	}
	var (
		t              trouble
		hindered       []span
		latest, second = -forever, -forever
	)
	l.eachFault(func(e history.Event) {
		if victim := e.Server(); !hindersLock(e) || victim != server && victim != "" {
			return
		}
		s := lasts(e)
		hindered = append(hindered, s)
		if e.Info().Effect == history.Fails {
			latest, second = max(latest, s.to), max(second, min(latest, s.to))
			t.failures = append(t.failures, failure{s.from, second})
		}
	})
	t.hindered = union(hindered, 0)
	t.chained = union(slices.Clone(t.hindered), l.settling())
	if l.troubles == nil {
		l.troubles = map[string]*trouble{}
	}
	l.troubles[server] = &t
	return &t
}

// forgetful returns the times at which a lock node lost keys.
func (l *ledger) forgetful() spans {
	if l.forgetting == nil {
		list := []span{}
		l.eachFault(func(e history.Event) {
			if e.Info().Effect == history.Forgets {
				list = append(list, lasts(e))
			}
		})
		l.forgetting = union(list, 0)
	}
	return l.forgetting
}
