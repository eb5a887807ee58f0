package simredis

import (
	"container/heap"
	"math"
	"time"

	"github.com/lockbench/lockbench/history"
)

// epoch is the Unix time, in milliseconds, at which every clock starts.
const epoch = 946_684_800_000

// persistent is the deadline of a key with no TTL.
const persistent = math.MaxInt64

// horizon is further off than any run lasts, and still fits a time.Duration.
const horizon = 200 * 365 * 24 * time.Hour

type expiry struct {
	deadline int64
	key      string
}

// expiryQueue may hold deadlines that their keys no longer have.
type expiryQueue []expiry

func (q *expiryQueue) Len() int           { return len(*q) }
func (q *expiryQueue) Less(i, j int) bool { return (*q)[i].deadline < (*q)[j].deadline }
func (q *expiryQueue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *expiryQueue) Push(e any)         { *q = append(*q, e.(expiry)) }
func (q *expiryQueue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}

// Tick brings the node up to the present.
func (n *Node) Tick() {
	n.advance(epoch + (n.clock.Now() + n.skew).Milliseconds())
	n.broadcast()
}

// advance expires keys as Redis does: each lives through the millisecond of its deadline.
func (n *Node) advance(ms int64) {
	n.ms = ms
	for len(n.expiries) > 0 && n.expiries[0].deadline < ms {
		due := n.expiries[0]
		if heap.Pop(&n.expiries); n.keys[due.key] == due.deadline {
			n.Changes = append(n.Changes, Change{Key: due.key, Name: history.KeyExpire, At: n.callerTime(due.deadline)})
			n.remove(due.key, expiredEvents, "expired")
		}
	}
}

// setAlarm makes the next key expire on time if a client would be told. Otherwise a
// key can wait for the next command, which saves the caller a step.
func (n *Node) setAlarm() {
	if len(n.trackers) == 0 && (n.keyEvents == "" || len(n.subscribers) == 0) {
		return
	}
	for len(n.expiries) > 0 && n.keys[n.expiries[0].key] != n.expiries[0].deadline {
		heap.Pop(&n.expiries)
	}
	if len(n.expiries) == 0 || n.alarm != 0 && n.alarm <= n.expiries[0].deadline {
		return
	}
	deadline := n.expiries[0].deadline
	n.alarm = deadline
	n.after(n.callerTime(deadline)-n.clock.Now(), func() {
		if n.alarm == deadline {
			n.alarm = 0
		}
	})
}

// after calls do between two commands, unless the node has been replaced by then.
func (n *Node) after(d time.Duration, do func()) {
	if p := n.process; d < horizon {
		n.clock.After(d, func() {
			if n.process == p {
				n.Tick()
				do()
				n.settle()
			}
		})
	}
}

// callerTime is when a key with this deadline is first gone.
func (n *Node) callerTime(deadline int64) time.Duration {
	if deadline-epoch > horizon.Milliseconds() {
		return history.UntilRelease
	}
	return time.Duration(deadline+1-epoch)*time.Millisecond - n.skew
}

// deadlineOf is persistent for a key that does not exist.
func (n *Node) deadlineOf(key string) int64 {
	if deadline, exists := n.keys[key]; exists {
		return deadline
	}
	return persistent
}
