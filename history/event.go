// Package history is the log of one run, and its JSON Lines file format.
package history

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// The header of a history file names its format and version.
const (
	Format  = "lockbench-history"
	Version = 1
)

// History is everything that the checker knows about a run.
type History struct {
	// Stock is each key's initial stock. It is empty in a log of lock calls alone.
	Stock map[string]int64
	// Simulated says that the times are virtual, so that events with equal times
	// happened in the order of Events. Otherwise only a worker's own events did.
	Simulated bool
	// TTL is the lease that the lock was asked for, and Handoff is how long a buyer
	// may go on waiting for a lock that is free. Each is zero if it is not known.
	TTL, Handoff time.Duration
	// Events are in the order in which they happened.
	Events Log
}

// Origin is the moment from which people are told times. It is zero unless the
// clock began long before the history, as the Unix epoch did. Then it is the
// time of the first event.
func (h *History) Origin() time.Duration {
	if h.Simulated || h.Events.Len() == 0 {
		return 0
	}
	if first := h.Events.Time(0); first < 0 || first > time.Minute {
		return first
	}
	return 0
}

// Event is one line of a history.
type Event struct {
	// T is the time since the clock's origin.
	T      time.Duration
	Worker string
	Key    string
	// Until is when a promise or a Redis key ends, if HasUntil. On the invoke of
	// a deduction that arrived at a fixed rate, it is when the request was due.
	Until time.Duration
	// Left is the stock after a sale, or the stock that a read or an audit saw.
	Left int64
	// Hold ties a renewal or a release to its acquire. Zero means the worker's latest.
	Hold int64
	// Detail is nil on most events, and may be shared between events.
	Detail *Detail
	// Line is the event's line in the file that it was read from, or zero.
	Line     int32
	Type     Type
	Op       Op
	HasUntil bool
	// Sold tells a sale from a sold-out answer.
	Sold bool
}

// UntilRelease is the Until of a lock or a key with no expiry.
const UntilRelease = time.Duration(math.MaxInt64)

// Detail holds the fields that only stories, charts and unusual events need.
type Detail struct {
	// Name is the fault, the Redis command, or the change to a key.
	Name   string
	Server string
	// Node is a lock node, StoreNode, or several of them with commas between.
	Node string
	// Step is the part of a request that a command or a fault belongs to.
	Step string
	// For is how long a fault or a piece of work lasts.
	For time.Duration
	// Effect, on a fault that fired, says what it does to a lock.
	Effect Effect
	// Note is a phrase for people: what a fault did, or why a call failed.
	Note string
	// Absent, on a fault that did not fire, says that the strategy has nothing
	// for it to strike.
	Absent bool
	// ByChance, on a fault that did not fire, says that the scenario leaves all of
	// its faults to chance and that none fired in this run. Another seed may fire one.
	ByChance bool
}

// Info returns the event's details, which are all zero if it has none.
func (e Event) Info() Detail {
	if e.Detail == nil {
		return Detail{}
	}
	return *e.Detail
}

// Server returns the server that a fault or a link event concerns. It is empty
// for a fault that names only nodes, which concerns every server.
func (e Event) Server() string { return cmp.Or(e.Info().Server, ServerOf(e.Worker)) }

// Strikes reports whether a fault's victim is worker, or its whole server. A
// fault that names only nodes strikes no worker.
func (e Event) Strikes(worker string) bool {
	victim := cmp.Or(e.Info().Server, e.Worker)
	return victim == worker || victim == ServerOf(worker)
}

// ServerOf returns a worker's server, which is its name up to the first dot.
func ServerOf(worker string) string {
	server, _, _ := strings.Cut(worker, ".")
	return server
}

// StoreNode is the name of the store among the nodes that Detail.Node lists.
const StoreNode = "store"

// Type says whether an event starts an operation, or how it ends one.
type Type uint8

// The types are Jepsen's.
const (
	Invoke Type = iota + 1
	OK
	Fail // certainly had no effect
	Info // may or may not have had an effect
)

var typeNames = []string{"invoke", "ok", "fail", "info"}

func (t Type) String() string { return nameOf(typeNames, uint8(t)) }

// Op is the operation that an event belongs to.
type Op uint8

// The operations.
const (
	Deduct  Op = iota + 1 // one buyer's request
	Acquire               // a call to take the lock
	Renew                 // a new promise for a held lock
	Release               // a call to give the lock up
	Crash                 // the worker died
	Audit                 // the stock, read by the harness
	Probe                 // whether a newcomer was served
	Read                  // a worker read the stock and began its work
	Command               // one round trip to Redis
	Key                   // a lock's key changed in Redis
	Fault                 // a fault fired (Info) or never did (Fail)
	Abort                 // the harness could not finish the run
	Stall                 // buyers waited for the whole bound after the last fault, and none was served
	Link                  // what faults did to a server's connection to a node
)

var opNames = []string{
	"deduct", "acquire", "renew", "release", "crash", "audit", "probe", "read", "command", "key", "fault", "abort",
	"stall", "link",
}

func (o Op) String() string { return nameOf(opNames, uint8(o)) }

func nameOf(names []string, n uint8) string {
	if n == 0 || int(n) > len(names) {
		return fmt.Sprintf("invalid(%d)", n)
	}
	return names[n-1]
}

// The Detail.Name of a Key event.
const (
	KeySet     = "set"
	KeyExtend  = "extend"
	KeyDelete  = "delete"
	KeyExpire  = "expire"
	KeyLost    = "lost"    // to a fault on its node
	KeyRestore = "restore" // by a replica that had not yet seen it deleted
)

// Effect is what a fault does to a lock. The checker goes by it, and not by the
// fault's name, so a new fault needs no new rule there.
type Effect string

// The effects. Those that last do so for the event's Detail.For.
const (
	Slows   Effect = "slows"   // a worker takes longer, while the rest of its server runs
	Cancels Effect = "cancels" // a request is cancelled
	Stops   Effect = "stops"   // a whole server stands still
	Kills   Effect = "kills"   // a server dies
	Delays  Effect = "delays"  // traffic arrives late, by at most the fault's length
	Fails   Effect = "fails"   // commands fail, or get no answer
	Forgets Effect = "forgets" // a lock node loses keys before their time
)

var effects = []Effect{Slows, Cancels, Stops, Kills, Delays, Fails, Forgets}

// The Detail.Name of a Link event.
const (
	// LinkHeld says that a fault held up the connection's traffic for the
	// Detail.For that ends with the event.
	LinkHeld = "held"
	// LinkUnsure says that an acquire or a renewal may have left a key on the node
	// without the client knowing. Any such key was written by the time of the event.
	LinkUnsure = "unsure"
	// LinkDeaf says that a fault broke a connection on which the server was
	// listening for releases, so that it may have missed one.
	LinkDeaf = "deaf"
)

var linkNames = []string{LinkHeld, LinkUnsure, LinkDeaf}

// ProbeWorker is the newcomer: a fresh server that tries to be served once the
// faults have healed. Each surviving server then does the same with its own
// locker, as a worker such as "s2.probe".
const ProbeWorker = "probe"

// IsProbe reports whether a worker makes probes. Any other worker serves buyers.
func IsProbe(worker string) bool {
	return worker == ProbeWorker || strings.HasSuffix(worker, "."+ProbeWorker)
}

// LineError is a mistake at a line of a history file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the mistake without its line.
func (e *LineError) Unwrap() error { return e.Err }
