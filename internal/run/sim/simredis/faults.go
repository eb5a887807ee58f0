package simredis

import (
	"maps"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
)

// Restart empties the node and ends its sessions.
func (n *Node) Restart() {
	n.recoverFrom(nil)
	n.restartedAt = n.clock.Now() + n.skew
}

func (n *Node) recoverFrom(log []loggedWrite) {
	n.Tick()
	before, changes := n.keys, n.Changes
	n.wipe()
	n.replacements++
	for _, write := range log {
		n.advance(write.ms)
		n.apply(write.args...)
	}
	n.Tick()
	n.log, n.Changes = log, changes
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if n.keys[key] != before[key] {
			n.note(key, history.KeyLost, persistent)
		}
	}
	for _, key := range n.sortedKeys() {
		if n.keys[key] != before[key] {
			n.note(key, history.KeyRestore, n.keys[key])
		}
	}
}

// JumpClock moves the node's clock ahead.
func (n *Node) JumpClock(by time.Duration) {
	n.Tick()
	first := len(n.Changes)
	n.skew += by
	n.Tick()
	for i := range n.Changes[first:] {
		n.Changes[first+i].At = n.clock.Now()
	}
	n.alarm = 0 // It would now ring late.
	n.setAlarm()
}

// EvictWhere removes the keys that match, as a server that is short of memory would,
// and reports whether there were any.
func (n *Node) EvictWhere(match func(key string) bool) (evicted bool) {
	n.Tick()
	for _, key := range n.sortedKeys() {
		if match(key) {
			evicted = true
			n.note(key, history.KeyLost, persistent)
			n.remove(key, evictedEvents, "evicted")
			n.replicate([]string{"DEL", key})
		}
	}
	n.settle()
	return evicted
}
