package wire

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/workload"
)

// caller is what the link knows of a worker, from the events that the worker records.
type caller struct {
	id      workload.WorkerID
	name    string
	server  *Server
	request int
	item    string
	// lockStep and storeStep are the steps of the commands that it would send now.
	// Each is empty while it has no reason to send any.
	lockStep, storeStep workload.Step
	// nodes is indexed by workload.NodeID, and covers the current step.
	nodes []usage

	// active is when it entered its step, or last got a reply.
	active time.Duration
	// token is the value with which it last tried for the lock. sure says that the
	// last command put down to it was certainly its own.
	token string
	sure  bool
	// heard holds the verbs that its server has sent since it began to release.
	heard []*verb
}

// usage counts a caller's commands to one node.
type usage struct {
	sent, unanswered int
	// opener is the verb of the first, if that was a guess.
	opener *verb
	// wrote says that one of them may have changed a key.
	wrote bool
}

func (c *caller) stepOn(node workload.NodeID) workload.Step {
	if node == workload.StoreNode {
		return c.storeStep
	}
	return c.lockStep
}

// Follow tells the link what a worker has done. It must see all of the workers' events.
func (l *Link) Follow(e *history.Event) {
	if e.Op != history.Deduct && e.Op != history.Acquire && e.Op != history.Release && e.Op != history.Read {
		return
	}
	c := l.callers[e.Worker]
	switch invoke := e.Type == history.Invoke; {
	case e.Op == history.Deduct && invoke:
		c.begin(e.Key)
		c.enterStore(workload.Read)
	case e.Op == history.Deduct:
		c.enterStore("")
		// A hint for a resend that never came must not claim another worker's command.
		c.server.hints = slices.DeleteFunc(c.server.hints, func(h *Hint) bool { return h.Worker == c.id.Number })
	case e.Op == history.Read && c.storeStep != workload.Write:
		c.enterStore(workload.Write)
	case e.Op == history.Read:
	case e.Op == history.Acquire && invoke:
		if c.storeStep == "" { // A probe may take the lock outside any deduction.
			c.begin(e.Key)
		}
		c.enterLock(workload.Acquire, e.T)
	case e.Op == history.Acquire && e.Type == history.OK:
		c.server.creditWin(c)
		c.enterLock(workload.Renew, e.T)
	case invoke:
		c.enterLock(workload.Release, e.T)
	default:
		l.verbs.countRelease(c)
		c.enterLock("", e.T)
	}
}

func (c *caller) begin(item string) {
	c.request, c.item, c.token, c.server.working = c.request+1, item, "", true
}

func (c *caller) enterStore(step workload.Step) {
	c.storeStep, c.nodes[workload.StoreNode] = step, usage{}
}

func (c *caller) enterLock(step workload.Step, now time.Duration) {
	c.lockStep, c.active, c.sure = step, now, true
	clear(c.nodes[workload.StoreNode+1:])
}

// usage returns the counts that a command is part of, or nil if its call is over or it has none.
func (c *Command) usage() *usage {
	if w, node := c.caller, c.point.Node; w != nil && w.request == c.point.Request && w.stepOn(node) == c.point.Step {
		return &w.nodes[node]
	}
	return nil
}

// settle notes that a command has had its reply, or never will.
func (c *Command) settle(now time.Duration) {
	if use := c.usage(); use != nil {
		use.unanswered--
		c.caller.active = now
	}
}

// refusedMidway reports a refused command that may have been meant to finish or undo an
// earlier one: it follows a write of the same acquire, or is sent in the background.
func (c *Command) refusedMidway() bool {
	use := c.usage()
	return c.refusal != "" && c.refusal != refusal.NoScript && (use == nil || use.wrote && c.point.Step == workload.Acquire)
}
