package simredis

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
)

type loggedWrite struct {
	at   time.Duration
	ms   int64
	args []string
}

// Restart empties the node and ends its sessions.
func (n *Node) Restart() { n.recoverFrom(nil) }

// Failover replaces the node with a replica that lacks the last lag of its
// writes, and all of its scripts. It ends the node's sessions.
func (n *Node) Failover(lag time.Duration) {
	cut := n.clock.Now() - lag
	kept := len(n.log)
	for kept > 0 && n.log[kept-1].at > cut {
		kept--
	}
	n.recoverFrom(n.log[:kept])
}

func (n *Node) recoverFrom(log []loggedWrite) {
	n.Tick()
	before, changes := n.keys, n.Changes
	n.wipe()
	for _, write := range log {
		n.advance(write.ms)
		n.run(nil, n.internal, write.args)
	}
	n.Tick()
	n.log, n.Changes = log, changes
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if n.keys[key] != before[key] {
			n.note(key, history.KeyLost, persistent)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(n.keys)) {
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
}

// Evict removes the keys whose names end in suffix.
func (n *Node) Evict(suffix string) {
	n.Tick()
	for _, key := range slices.Sorted(maps.Keys(n.keys)) {
		if strings.HasSuffix(key, suffix) {
			n.run(nil, n.internal, []string{"DEL", key})
			n.Changes[len(n.Changes)-1].Name = history.KeyLost
		}
	}
}
