// Package app is an application server of a live run: this program, run again,
// with the workers, their go-redis clients and perhaps an adapter.
package app

import (
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/strategies"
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

// Order goes from the harness to a server. One field is set.
type Order struct {
	// Job comes first, and is answered by Ready.
	Job   *Job
	Begin *Begin
	// Stop and Cancel are those of director.Stage.
	Stop   bool
	Cancel *Cancel
	Answer *Answer
}

// Job is what a server needs to get ready.
type Job struct {
	Server   workload.ServerID
	Strategy string
	// Adapter is the command of a lock in another language, if the strategy is one.
	Adapter  string
	Scenario workload.Scenario
	Seed     int64
	Prefix   string
	Drift    time.Duration
	// URLs is indexed by workload.NodeID, and may hold passwords.
	URLs []string
	// Faulty says that faults strike the wire. The URLs are then those of proxies,
	// which want a proxy.Tag on each round trip.
	Faulty bool
	// Trace makes the server stop at every point, and not only where a fault waits.
	Trace bool
	// Pulse is the time between two beats in the journal.
	Pulse time.Duration
}

// Begin starts the workers.
type Begin struct {
	// Origin is the proc.Now at which the history's clock reads zero.
	Origin time.Duration
	Done   []int
}

// Cancel names a request.
type Cancel struct{ Worker, Request int }

// Answer lets a worker or a command go on from a Question's point.
type Answer struct {
	ID     int
	Effect fault.Effect
}

// Notice goes from a server to the harness. One field is set.
type Notice struct {
	Ready    *Ready
	Question *Question
	// Finished is the number of a worker that has no more to do.
	Finished int
	// AdapterExit says how the adapter exited, and Failure why the server cannot go on.
	AdapterExit, Failure string
}

// Ready says that a server can Begin. Its fields are those of the adapter's hello.
type Ready struct {
	Library string
	Kind    strategies.Kind
}

// Question asks what the faults do at a point.
type Question struct {
	ID    int
	Point fault.Point
}
