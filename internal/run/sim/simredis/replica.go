package simredis

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/run/resp"
)

// A replica is a place in the node's log of writes. It is as far behind as the next
// failover says, except that it has every write that it has confirmed to a WAIT.

func init() {
	register(map[string]command{"WAIT": {3, 0, waitForReplicas}})
}

// Replica is a node's standing replica.
type Replica struct {
	// Answers is how long it takes to confirm the writes so far, once it is asked.
	Answers time.Duration
}

type loggedWrite struct {
	at   time.Duration
	ms   int64
	args []string
}

func (n *Node) replicate(args []string) {
	if !n.Replicate && n.Replica == nil {
		return
	}
	if n.log = append(n.log, loggedWrite{n.clock.Now(), n.ms, args}); n.current != nil {
		n.current.logged = len(n.log)
	}
}

var errReadOnly = errorReply(refusal.ReadOnly.Text())

// replicasWithWrites counts the replicas that have confirmed all of the session's writes.
func (s *Session) replicasWithWrites() int64 {
	if n := s.node; n.Replica == nil || n.confirmed < s.logged {
		return 0
	}
	return 1
}

func waitForReplicas(c *call) error {
	s := c.session
	if s.demoted {
		return errorReply("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	replicas, err := parseInt(c.args[1])
	if err != nil {
		return err
	}
	switch timeout, err := parseInt(c.args[2]); {
	case err != nil:
		return errorReply("ERR timeout is not an integer or out of range")
	case timeout < 0:
		return errNegativeTimeout
	case timeout > math.MaxInt64-c.ms:
		return errorReply("ERR timeout is out of range")
	case replicas <= s.replicasWithWrites() || c.atomic:
		c.Int(s.replicasWithWrites())
	default:
		c.block(&wait{replicas: replicas}, timeout, func(w *resp.Writer) { w.Int(s.replicasWithWrites()) })
		c.askReplica()
	}
	return nil
}

// askReplica has the replica confirm the writes so far, which ends each WAIT that needs no more.
func (n *Node) askReplica() {
	if n.Replica == nil {
		return
	}
	written := len(n.log)
	n.after(n.Replica.Answers, func() {
		n.confirmed = max(n.confirmed, written)
		for s, w := range n.waits() {
			if w.replicas == 1 && s.replicasWithWrites() == 1 {
				s.answerLate(func(w *resp.Writer) { w.Int(1) })
			}
		}
	})
}

// Failover replaces the node with a replica that lacks the last lag of its writes, and
// all of its scripts. If that was a standing replica, the old primary becomes its
// replica and keeps its sessions, which then cannot write. Otherwise they end.
func (n *Node) Failover(lag time.Duration) {
	cut, old := n.clock.Now()-lag, n.process
	kept := len(n.log)
	for kept > n.confirmed && n.log[kept-1].at > cut {
		kept--
	}
	if n.recoverFrom(n.log[:kept]); n.Replica != nil {
		n.adopt(old)
	}
}

// adopt keeps the sessions of both servers, which have swapped their roles. Redis closes one
// that is blocked. One with client tracking is closed as well, which empties its cache.
func (n *Node) adopt(old *process) {
	n.lastID, n.keyEvents, n.confirmed = old.lastID, old.keyEvents, len(n.log)
	for _, id := range slices.Sorted(maps.Keys(old.sessions)) {
		s := old.sessions[id]
		if s.wait != nil || s.tracking.on {
			continue
		}
		s.process, s.demoted, s.logged, n.sessions[id] = n.process, !s.demoted, 0, s
		s.transaction.doomed, s.transaction.conflict = s.transaction.open, len(s.transaction.watched) > 0
		if s.subscribed() {
			n.subscribers = append(n.subscribers, s)
		}
	}
}
