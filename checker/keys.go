package checker

import (
	"time"

	"github.com/lockbench/lockbench/history"
)

// redisKey is a lock's key on one node, as the history's Key events show it.
type redisKey struct {
	// set is the event that set or restored it.
	set index
	// expiry is history.UntilRelease if it has none, and zero if that is not known.
	expiry time.Duration
	// removed says that it was deleted, lost or expired later on in the history.
	removed bool
}

// lingeringKey returns the oldest key that stayed set on a node from the first to
// the last of two events, or nil.
func (l *ledger) lingeringKey(name string, during call) *redisKey {
	nodes := map[string]*redisKey{}
	for at, e := range l.Events.Of(history.Key) {
		if e.Key != name {
			continue
		}
		switch i, change, key := index(at), e.Info(), nodes[e.Info().Node]; {
		case i > during.answer:
			if key != nil && change.Name != history.KeyExtend {
				key.removed = true
			}
		case change.Name == history.KeyExtend:
			if key != nil {
				key.expiry = e.Until
			}
		case change.Name == history.KeySet || change.Name == history.KeyRestore:
			nodes[change.Node] = &redisKey{set: i, expiry: e.Until}
		default:
			delete(nodes, change.Node)
		}
	}
	var oldest *redisKey
	for _, key := range nodes {
		lingered := l.rank(key.set) <= l.rank(during.invoke) && (key.expiry == 0 || key.expiry >= l.time(during.answer))
		if lingered && (oldest == nil || key.set < oldest.set) {
			oldest = key
		}
	}
	return oldest
}

// lastHoldBefore returns the last hold of a key that began no later than an event, or nil.
func (l *ledger) lastHoldBefore(name string, event index) *hold {
	if k := l.byName[name]; k != nil {
		for i := len(k.holds) - 1; i >= 0; i-- {
			if k.holds[i].start <= event {
				return &k.holds[i]
			}
		}
	}
	return nil
}
