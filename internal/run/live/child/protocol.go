// Package child is the process of an application server in a live run: this program,
// run again, with the workers, their Redis clients and perhaps an adapter. In a search, one
// process hosts many servers. Each server has a seat, a number that is unique in its process.
package child

import (
	"time"

	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

// Variable marks the process of an application server.
const Variable = "LOCKBENCH_LIVE_CHILD"

// The places of a server's files in its ExtraFiles. Orders and notices are gob streams.
const (
	OrdersFile = iota
	NoticesFile
	JournalFile
)

// Order goes from the harness to a server. One field is set, besides Seat.
type Order struct {
	Seat int
	// Job comes first, and is answered by Ready.
	Job   *Job
	Begin *Begin
	// Stop, Probe and Cancel are those of director.Stage.
	Stop, Probe bool
	Cancel      *Cancel
	Answer      *Answer
	// Pause stops the workers for so long, in place of a signal to the process.
	Pause time.Duration
	// Close ends the workers and their clients, and is answered by Closed.
	Close bool
}

// Job is what a server needs to get ready.
type Job struct {
	Server   workload.ServerID
	Strategy string
	// Adapter is the command of a lock in another language, if the strategy is one.
	Adapter string
	// OnlyHello asks for the adapter's hello, and for no client.
	OnlyHello bool
	Scenario  workload.Scenario
	Seed      int64
	Prefix    string
	Drift     time.Duration
	// Nodes is indexed by workload.NodeID.
	Nodes []Node
	// Target is the lock's Redis as an adapter is to reach it.
	Target execlock.Target
	// Direct says that nothing is to be done to traffic, so that Dial can bypass the link.
	Direct bool
	// Trace makes the server stop at every point, and not only where a fault waits.
	Trace bool
	// Pulse is the time between two beats in the journal.
	Pulse time.Duration
	// Grace is how long a read may go on after a pause in which its deadline passed.
	Grace time.Duration
}

// Node is the store or a lock node. Its URLs may hold passwords.
type Node struct {
	// URL has the credentials for any of its servers that hold data.
	URL string
	// Seeds are the URLs at which a client starts: the node's own, or those of its sentinels or
	// of its cluster's servers. Addrs lead to the same servers through the link.
	Seeds, Addrs []string
	// Master is what its sentinels call the primary.
	Master string
}

// Begin starts the workers.
type Begin struct {
	// Origin is the proc.Now at which the history's clock reads zero.
	Origin time.Duration
	Done   []int
}

// Cancel names a request.
type Cancel struct{ Worker, Request int }

// Answer lets a worker go on from a Question's point.
type Answer struct {
	ID int
	// Delay is slow work to do there.
	Delay time.Duration
}

// Notice goes from a server to the harness. One field is set, besides Seat.
type Notice struct {
	// Seat is zero if the notice concerns every server of the process.
	Seat int
	// Ready says that the server can Begin. It is empty unless there is an adapter.
	Ready    *execlock.Hello
	Question *Question
	// WantsClose says that the strategy has called OnClose.
	WantsClose bool
	Closed     bool
	// Finished is the number of a worker that has no more to do.
	Finished int
	// AdapterExit says how the adapter exited, and Failure why the server cannot go on.
	AdapterExit, Failure string
}

// Question asks what the faults do at a point.
type Question struct {
	ID    int
	Point plan.Point
}
