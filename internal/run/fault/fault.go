// Package fault is the table of faults. Each is one value, in a file of its own,
// that says which fields it takes, what it strikes, how, and how a story tells it.
// Package plan decides when a fault fires.
package fault

import (
	"maps"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/strategies"
)

// Kind is one kind of fault.
type Kind struct {
	// Name is what a scenario writes after "do:".
	Name string
	// Needs lists the fields that a scenario must give, and Accepts those that it may.
	Needs, Accepts []string
	// Effect tells the checker what the fault does to a lock.
	Effect history.Effect
	// Inline marks a fault that the worker itself acts out at one of its steps. It
	// cannot be put off, and its step is after-read unless the scenario names another.
	Inline bool
	// OnReply marks a fault on a command that strikes the reply and not the request.
	OnReply bool
	// Topologies lists those in which the fault can happen. Nil means all of them.
	Topologies []strategies.Topology
	Strike     Strike
}

var table = map[string]*Kind{}

// define adds a fault to the table.
func define(k Kind) *Kind {
	table[k.Name] = &k
	return &k
}

// Named returns a fault, or nil if there is none of that name.
func Named(name string) *Kind { return table[name] }

// Names lists the faults in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// Args are a fault's fields, with every range drawn, and what it needs to know of its victim.
type Args struct {
	For, Delay, Jitter, Lag, By time.Duration
	// Restart is how long a crashed server stays down, or Never.
	Restart time.Duration
	// Refusing is the field "mode": traffic is refused at once, and not lost in silence.
	Refusing bool
	Error    refusal.Code

	// Victim names a command or the far end of a link for a story: "its acquire
	// command", "n1 and n2".
	Victim string
}

// Never is the Restart of a server that stays down.
const Never = time.Duration(-1)

// Hit is what a fault did. The zero value says that it found nothing to strike,
// and then the fault has not fired.
type Hit struct {
	// Note is a phrase for the story, whose subject is the victim: "froze for 15 s".
	Note string
	// For is how long the fault lasts.
	For time.Duration
	// WholeNode says that a fault on one command has changed the node for every
	// server. The node is then the subject of the note.
	WholeNode bool
}
