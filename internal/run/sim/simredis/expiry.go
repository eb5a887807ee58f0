package simredis

import (
	"container/heap"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/history"
)

// epoch is the Unix time, in milliseconds, at which every clock starts.
const epoch = 946_684_800_000

// persistent is the deadline of a key with no TTL.
const persistent = math.MaxInt64

// Change is something that happened to a key.
type Change struct {
	Key string
	// Name is one of history's names for a change to a key.
	Name string
	// At and Until are on the caller's clock.
	At, Until time.Duration
}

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
func (n *Node) Tick() { n.advance(epoch + (n.clock.Now() + n.skew).Milliseconds()) }

// advance expires keys as Redis does: each lives through the millisecond of its deadline.
func (n *Node) advance(ms int64) {
	if ms == n.ms {
		return
	}
	n.ms = ms
	n.redis.SetTime(time.UnixMilli(ms))
	for len(n.expiries) > 0 && n.expiries[0].deadline < ms {
		due := n.expiries[0]
		if heap.Pop(&n.expiries); n.keys[due.key] == due.deadline {
			n.remove(due.key)
			n.Changes = append(n.Changes, Change{Key: due.key, Name: history.KeyExpire, At: n.callerTime(due.deadline)})
		}
	}
}

func (n *Node) remove(key string) {
	n.db.Del(key)
	delete(n.keys, key)
}

// callerTime is when a key with this deadline is first gone.
func (n *Node) callerTime(deadline int64) time.Duration {
	if deadline == persistent {
		return history.UntilRelease
	}
	return time.Duration(deadline+1-epoch)*time.Millisecond - n.skew
}

// settle notes what a command did to its keys.
//
// miniredis never ages a TTL here. Once seen, each is replaced by its deadline
// plus a nanosecond, which no command can produce. So a TTL without that
// nanosecond is one that the command has just set.
func (n *Node) settle(args []string) {
	if n.Replicate {
		n.log = append(n.log, loggedWrite{n.clock.Now(), n.ms, args})
	}
	candidates := args[1:]
	switch args[0] {
	case "SET", "SETNX", "PEXPIRE", "DELEX", "HSET", "HINCRBY":
		candidates = args[1:min(2, len(args))]
	}
	for _, key := range candidates {
		before, existed := n.keys[key]
		if !n.db.Exists(key) {
			if existed {
				delete(n.keys, key)
				n.note(key, history.KeyDelete, persistent)
			}
			continue
		}
		deadline := int64(persistent)
		if ttl := n.db.TTL(key); ttl%time.Millisecond == 1 {
			deadline = epoch + ttl.Milliseconds()
		} else if ttl > 0 {
			deadline = n.ms + ttl.Milliseconds()
			n.db.SetTTL(key, time.Duration(deadline-epoch)*time.Millisecond+1)
		}
		if !existed {
			n.note(key, history.KeySet, deadline)
		} else if deadline == before {
			continue
		} else {
			n.note(key, history.KeyExtend, deadline)
		}
		if n.keys[key] = deadline; deadline != persistent {
			heap.Push(&n.expiries, expiry{deadline, key})
		}
	}
}

// note folds a script's "create, then set the TTL" into one change.
func (n *Node) note(key, name string, deadline int64) {
	if last := len(n.Changes) - 1; last >= 0 && name == history.KeyExtend && n.Changes[last].Key == key {
		n.Changes[last].Until = n.callerTime(deadline)
		return
	}
	n.Changes = append(n.Changes, Change{key, name, n.clock.Now(), n.callerTime(deadline)})
}

var ttlSetters = map[string]bool{"EXPIRE": true, "PEXPIRE": true, "EXPIREAT": true, "PEXPIREAT": true}

// expireIf is an EXPIRE with NX, XX, GT or LT. miniredis would compare the new
// TTL with the marked deadline that it holds.
func (n *Node) expireIf(out []byte, peer *server.Peer, args []string) []byte {
	next, err := strconv.ParseInt(args[2], 10, 64)
	if args[0][0] != 'P' {
		next *= 1000
	}
	if !strings.HasSuffix(args[0], "AT") {
		next += n.ms
	}
	now := n.keys[args[1]]
	conditions := map[string]bool{"NX": now == persistent, "XX": now != persistent, "GT": next > now, "LT": next < now}
	if met, known := conditions[strings.ToUpper(args[3])]; !known || len(args) > 4 {
		return n.lack(out, args[0]+" "+strings.Join(args[3:], " "))
	} else if !met && err == nil {
		return redcon.AppendInt(out, 0)
	}
	return n.run(out, peer, args[:3])
}

var ttlReaders = map[string]bool{"TTL": true, "PTTL": true, "EXPIRETIME": true, "PEXPIRETIME": true}

func (n *Node) readTTL(command, key string) int64 {
	ms, exists := n.keys[key]
	if !exists {
		return -2
	} else if ms == persistent {
		return -1
	}
	if strings.HasSuffix(command, "TTL") {
		ms -= n.ms
	}
	if command[0] == 'P' {
		return ms
	}
	return (ms + 500) / 1000
}
