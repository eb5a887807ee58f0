package fault

import (
	"cmp"
	"time"

	"github.com/lockbench/lockbench/internal/run/refusal"
)

// Victim is the sort of thing that a fault strikes.
type Victim string

// The victims.
const (
	AWorker  Victim = "worker"
	AServer  Victim = "server"
	ACommand Victim = "command"
	ALink    Victim = "link"
	ANode    Victim = "node"
)

// InNetwork reports whether the victim lies outside the application servers.
func (v Victim) InNetwork() bool { return v == ACommand || v == ALink || v == ANode }

// Strike is how a fault strikes. It is one of the five function types below.
type Strike interface{ Victim() Victim }

type (
	// OnWorker strikes one worker in its current request.
	OnWorker func(Worker, Args) Hit
	// OnServer strikes an application server.
	OnServer func(Server, Args) Hit
	// OnCommand decides the fate of one command or of its reply.
	OnCommand func(Args) (Fate, Hit)
	// OnLink decides the fate of all traffic between a server and some nodes, in
	// both directions, for as long as the hit lasts.
	OnLink func(Args) (Fate, Hit)
	// OnNode strikes a lock node.
	OnNode func(Node, Args) Hit
)

// Victim implements Strike.
func (OnWorker) Victim() Victim { return AWorker }

// Victim implements Strike.
func (OnServer) Victim() Victim { return AServer }

// Victim implements Strike.
func (OnCommand) Victim() Victim { return ACommand }

// Victim implements Strike.
func (OnLink) Victim() Victim { return ALink }

// Victim implements Strike.
func (OnNode) Victim() Victim { return ANode }

// Worker is what a fault can do to a worker.
type Worker interface {
	// Delay makes the worker spend more time at its step. It is for Inline faults.
	Delay(d time.Duration)
	// Cancel cancels the worker's request, or reports false if that has ended.
	Cancel() bool
}

// Server is what a fault can do to an application server.
type Server interface {
	Pause(d time.Duration)
	// Crash kills the server, which comes back after restart unless that is Never.
	Crash(restart time.Duration)
}

// Node is what a fault can do to a lock node, aimed at the lock of one item. Each
// engine provides it. A method that returns false has found nothing to strike.
type Node interface {
	// Restart empties the node and closes its connections.
	Restart()
	// Failover replaces the node's primary with a replica that lacks the last lag of its
	// writes, but for those that it has confirmed to a WAIT.
	Failover(lag time.Duration) bool
	JumpClock(by time.Duration)
	// Evict removes the lock's keys.
	Evict() bool
}

// Deployment is a Node of several servers that elect their primary.
type Deployment interface {
	Node
	// Split cuts the lock's primary and one application server off from all others, for
	// d or until another primary has been elected. It returns that server's name, or "".
	Split(d time.Duration) (server string)
	// MoveSlot moves the slot of the lock's key to another primary, and takes d over it.
	MoveSlot(d time.Duration) bool
}

// Fate is what happens to traffic. Package wire carries it out. The zero value
// lets the traffic pass.
type Fate struct {
	// Delay is extra time in transit. Up to Jitter more is drawn for each packet.
	Delay, Jitter time.Duration
	// Dropped traffic does not arrive, and TCP sends it again later.
	Dropped bool
	// Dead says that nothing on the connection arrives any more, and that neither end is told.
	Dead bool
	// Reset says that the connection is closed, and that the client is told at once.
	Reset bool
	// Error is what the node answers in place of running a command that it refuses.
	Error refusal.Code
}

// Add combines the fates that two faults give to the same traffic.
func (f Fate) Add(more Fate) Fate {
	return Fate{
		Delay: f.Delay + more.Delay, Jitter: f.Jitter + more.Jitter, Error: cmp.Or(f.Error, more.Error),
		Dropped: f.Dropped || more.Dropped, Dead: f.Dead || more.Dead, Reset: f.Reset || more.Reset,
	}
}
