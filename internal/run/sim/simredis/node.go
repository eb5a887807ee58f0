// Package simredis is the simulator's Redis: a Redis 8 that is called
// directly, on a clock that the caller owns.
//
// It runs only the commands in its table, each of which a test compares with a
// real server. Anything else sets Node.Unsupported, so that no verdict rests on a guess.
//
// miniredis holds the values and runs most commands on lists, sets, sorted sets and
// hashes. Everything that involves time or a second client is done here, because
// miniredis wakes clients in an order that does not replay.
//
// Nothing here is safe for concurrent use.
package simredis

import (
	"time"

	"github.com/lockbench/lockbench/internal/run/sim/simredis/scripting"
)

// Clock is the time that a node lives in.
type Clock interface {
	Now() time.Duration
	After(d time.Duration, do func())
}

// Node is one Redis server.
type Node struct {
	// Changes collects what happens to keys, until the caller empties it.
	Changes []Change
	// Unsupported names the first command or library that the simulator lacked.
	Unsupported string
	// Replicate keeps the log of writes that Failover needs.
	Replicate bool
	// Replica is nil unless the node has a standing one.
	Replica *Replica

	clock Clock
	// skew is how far the node's clock is ahead of the caller's.
	skew time.Duration
	// replacements counts restarts and failovers, and restartedAt is the time of the last restart.
	replacements int
	restartedAt  time.Duration

	values *values
	*process
}

// process is all that a restart or a failover loses. A session or an alarm belongs
// to one process, and is void once the node has another.
type process struct {
	// ms is the node's clock in Unix milliseconds.
	ms int64
	// keys holds each key's deadline.
	keys     map[string]int64
	expiries expiryQueue
	// alarm is the deadline for which the clock will call Tick, or 0.
	alarm int64
	// fieldOrder holds each hash's fields, oldest first.
	fieldOrder map[string][]string
	// writes counts changes to keys.
	writes int
	log    []loggedWrite
	// confirmed counts the writes of the log that the replica is known to have.
	confirmed int

	scripts map[string]*scripting.Script
	random  scripting.Random

	sessions map[int64]*Session
	lastID   int64
	// current is the session whose command is running, and inScript says that a script of its is.
	current  *Session
	inScript bool

	watchers map[string][]*Session
	// subscribers and blocked are in order of arrival.
	subscribers []*Session
	blocked     []*Session
	// readyKeys were created while a session was blocked.
	readyKeys []string
	// unblocked may have commands that waited behind the blocking one.
	unblocked []*Session

	// trackers have client tracking on, and readers holds those that have read each key.
	trackers []*Session
	readers  map[string][]*Session
	// broadcasts holds each key that changed during this command, with the session that changed it last.
	broadcasts map[string]*Session
	// keyEvents holds the letters of notify-keyspace-events.
	keyEvents string
}

// NewNode returns an empty node.
func NewNode(clock Clock) *Node {
	n := &Node{values: newValues()}
	n.Reset(clock)
	return n
}

// Reset makes n as good as new, which is cheaper than a new node.
func (n *Node) Reset(clock Clock) {
	*n = Node{clock: clock, values: n.values}
	n.wipe()
}

func (n *Node) wipe() {
	n.values.redis.FlushAll()
	n.process = &process{
		keys: map[string]int64{}, fieldOrder: map[string][]string{}, scripts: map[string]*scripting.Script{},
		sessions: map[int64]*Session{}, watchers: map[string][]*Session{},
		readers: map[string][]*Session{}, broadcasts: map[string]*Session{},
	}
}

func (n *Node) lack(what string) {
	if n.Unsupported == "" {
		n.Unsupported = what
	}
}
