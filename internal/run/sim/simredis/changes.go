package simredis

import (
	"container/heap"
	"time"

	"github.com/lockbench/lockbench/history"
)

// Change is something that happened to a key.
type Change struct {
	Key string
	// Name is one of history's names for a change to a key.
	Name string
	// At and Until are on the caller's clock.
	At, Until time.Duration
}

// written must follow every write that leaves a key in place.
func (n *Node) written(key string, deadline int64, class eventClass, event string) {
	before, existed := n.keys[key]
	if !existed {
		n.note(key, history.KeySet, deadline)
	} else if deadline != before {
		n.note(key, history.KeyExtend, deadline)
	}
	if n.keys[key] = deadline; deadline != before && deadline != persistent {
		heap.Push(&n.expiries, expiry{deadline, key})
	}
	if len(n.blocked) > 0 {
		n.readyKeys = including(n.readyKeys, key)
	}
	n.announce(key, class, event)
}

// edited follows a write that keeps a key's TTL. A collection that is now empty is deleted.
func (n *Node) edited(key string, class eventClass, event string) {
	if n.values.Exists(key) {
		n.written(key, n.deadlineOf(key), class, event)
		return
	}
	n.notify(class, event, key)
	n.deleteKey(key, "del")
}

// deleteKey deletes a key for a command, and reports whether it existed.
func (n *Node) deleteKey(key, event string) bool {
	if !n.exists(key) {
		return false
	}
	n.note(key, history.KeyDelete, persistent)
	n.remove(key, genericEvents, event)
	return true
}

func (n *Node) remove(key string, class eventClass, event string) {
	n.values.Del(key)
	delete(n.keys, key)
	delete(n.fieldOrder, key)
	n.announce(key, class, event)
}

// announce tells all who watch a key, have cached it, or listen for its events.
func (n *Node) announce(key string, class eventClass, event string) {
	n.writes++
	for _, s := range n.watchers[key] {
		s.transaction.conflict = true
	}
	n.invalidate(key)
	n.notify(class, event, key)
}

// Writes counts the changes to keys so far.
func (n *Node) Writes() int { return n.writes }

func (n *Node) exists(key string) bool {
	_, exists := n.keys[key]
	return exists
}

// note folds a script's "create, then set the TTL" into one change.
func (n *Node) note(key, name string, deadline int64) {
	if last := len(n.Changes) - 1; last >= 0 && name == history.KeyExtend && n.Changes[last].Key == key {
		n.Changes[last].Until = n.callerTime(deadline)
		return
	}
	n.Changes = append(n.Changes, Change{key, name, n.clock.Now(), n.callerTime(deadline)})
}
