// Package node provides the Redis nodes of live runs, and the faults that strike them.
package node

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
)

// Node is the store or a lock node that clients reach at one address, for the length of one run. A restart or a
// failover puts another Server behind it. It is safe for concurrent use, but
// faults must strike one at a time.
type Node struct {
	// URL is that of its first server. Traffic reaches later ones only through Dial.
	URL string
	// supply is nil for a node of the user's.
	supply  *Supply
	current atomic.Pointer[term]
	spare   atomic.Pointer[Server]
}

// term is the time for which one server stands behind the node, from one restart or failover to the next.
type term struct {
	// serving is closed once server or err is set, and settled once replica is too.
	serving, settled chan struct{}
	server           *Server
	err              error
	replication      Replication
	// followsFailover says that the server may once have been a replica.
	followsFailover bool
	replica         *replica
	replicaErr      error
	// ctx bounds the setting up of the replica.
	ctx   context.Context
	abort context.CancelFunc
}

func newTerm(ctx context.Context, replication Replication) *term {
	t := &term{replication: replication, serving: make(chan struct{}), settled: make(chan struct{})}
	t.ctx, t.abort = context.WithCancel(ctx)
	return t
}

// Node returns an empty node of our own.
func (s *Supply) Node(ctx context.Context, replication Replication) (*Node, error) {
	n, t := &Node{supply: s}, newTerm(ctx, replication)
	n.current.Store(t)
	t.server, t.err = s.take(ctx)
	if n.begin(t); t.err != nil {
		return nil, t.err
	} else if t.replicaErr != nil {
		t.server.Close()
		return nil, t.replicaErr
	}
	n.URL = t.server.URL
	return n, nil
}

// Node returns a single server of the user's as a node, which must not be restarted or failed over.
func (t *Theirs) Node(ctx context.Context) *Node {
	n, only := &Node{URL: t.URL}, newTerm(ctx, NoReplica)
	only.server = t.server
	n.current.Store(only)
	n.begin(only)
	return n
}

// begin opens a term to traffic, and then gives it a replica, unless it has one that is yet to catch up.
func (n *Node) begin(t *term) {
	defer close(t.settled)
	defer t.abort()
	if close(t.serving); t.err == nil && (t.replication.Standing || t.replication.Failovers > 0) {
		if err := n.attachReplica(t); err != nil {
			t.replicaErr = fmt.Errorf("cannot set up a replica: %w", err)
		}
	}
	if t.replica != nil && (t.err != nil || t.replicaErr != nil) {
		t.replica.close()
		t.replica = nil
	}
}

func (n *Node) attachReplica(t *term) error {
	if t.replica == nil {
		server, err := n.supply.take(t.ctx)
		if err != nil {
			return err
		}
		if t.replica, err = follow(t.ctx, server, t); err != nil {
			server.Close()
			return err
		}
	}
	defer t.replica.gate.pace.Store(t.replication.pace())
	return t.server.awaitReplica(t.ctx)
}

// Use calls do on the node's server, once there is one. If do fails because a
// fault took that server away, it is called again on the next.
func (n *Node) Use(do func(*Server) error) error {
	for {
		t := n.current.Load()
		if <-t.serving; t.err != nil {
			return t.err
		}
		if err := do(t.server); err == nil || n.current.Load() == t {
			return err
		}
	}
}

// Dial connects to the node's server.
func (n *Node) Dial(ctx context.Context) (conn net.Conn, err error) {
	err = n.Use(func(s *Server) (err error) {
		conn, err = s.Dial(ctx)
		return err
	})
	return conn, err
}

// PrepareRestart starts the server for the next Restart of a node of our own, so
// that the node is down for no longer on a busy machine than on an idle one.
func (n *Node) PrepareRestart(ctx context.Context) error {
	server, err := n.supply.take(ctx)
	n.spare.Store(server)
	return err
}

// Restart kills the node's server and puts an empty one in its place. It does not wait.
func (n *Node) Restart(ctx context.Context) {
	old, t := n.nextTerm(ctx, 0)
	old.kill()
	n.succeed(old, t, func() (*Server, error) {
		old.abort()
		old.server.Close()
		if <-old.settled; old.replica != nil {
			old.replica.close()
		}
		if spare := n.spare.Swap(nil); spare != nil {
			return spare, nil
		}
		return n.supply.take(ctx)
	})
}

// Failover promotes the node's replica, which lacks the last lag of writes. It does not
// wait. The old primary is killed, unless the replica was a standing one: then the two swap roles.
//
// Just after another fault the new replica has yet to catch up. If it is a standing one,
// Failover reports false and does nothing. Otherwise all data is lost.
func (n *Node) Failover(ctx context.Context, lag time.Duration) bool {
	if t := n.current.Load(); !isClosed(t.settled) {
		if !t.replication.Standing {
			n.Restart(ctx)
		}
		return !t.replication.Standing
	}
	old, t := n.nextTerm(ctx, 1)
	err := old.replicaErr
	if old.replica != nil {
		if old.replica.gate.shut(proc.Now() - lag); t.replication.Standing {
			t.replica, err = follow(ctx, old.server, t)
		}
	}
	if t.replica == nil {
		old.kill()
	}
	n.succeed(old, t, func() (*Server, error) {
		if t.replica == nil {
			old.server.Close()
		}
		if old.replica == nil {
			return nil, err
		}
		defer old.replica.gate.close()
		if err = cmp.Or(err, old.replica.promote(ctx)); err != nil {
			old.replica.Close()
			return nil, err
		}
		return old.replica.Server, nil
	})
	return true
}

// nextTerm ends the current term, which has used up so many failovers.
func (n *Node) nextTerm(ctx context.Context, failovers int) (old, next *term) {
	replication := n.current.Load().replication
	replication.Failovers -= failovers
	next = newTerm(ctx, replication)
	next.followsFailover = failovers > 0
	return n.current.Swap(next), next
}

// kill makes sure, in the usual case, that the server is dead by the time that its fault has fired.
func (t *term) kill() {
	if isClosed(t.settled) && t.err == nil {
		t.server.group.Kill()
	}
}

// succeed gives a term its server. successor must close all of the old term's servers
// that the new one does not keep.
func (n *Node) succeed(old, t *term, successor func() (*Server, error)) {
	go func() {
		if <-old.serving; old.err != nil {
			t.err = old.err
		} else {
			t.server, t.err = successor()
		}
		n.begin(t)
	}()
}

// Release gives the node up. From a server of the user's it removes keys, and nothing else.
func (n *Node) Release(ctx context.Context, keys Keys) error {
	t := n.current.Load()
	<-t.settled
	if spare := n.spare.Swap(nil); spare != nil {
		n.supply.giveBack(ctx, spare)
	}
	switch {
	case t.err != nil:
	case n.supply == nil:
		return t.server.Delete(ctx, keys)
	case t.replica != nil || t.followsFailover:
		// A former replica or primary keeps state that the next run should not meet.
		if t.server.Close(); t.replica != nil {
			t.replica.close()
		}
	default:
		n.supply.giveBack(ctx, t.server)
	}
	return nil
}
