// Package node provides the Redis nodes of live runs, and the faults that strike them.
package node

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
)

// NoReplica is the lag of a node that will not fail over.
const NoReplica = time.Duration(-1)

// Node is the store or a lock node, for the length of one run. A restart or a
// failover puts another Server behind it. It is safe for concurrent use, but
// faults must strike one at a time.
type Node struct {
	// URL is that of its first server. Traffic reaches later ones only through Dial.
	URL string
	// supply is nil for a node of the user's.
	supply *Supply
	// lag is how far behind its replica is kept.
	lag     time.Duration
	current atomic.Pointer[term]
	spare   atomic.Pointer[Server]
}

// term is the time for which one server stands behind the node, from one restart or failover to the next.
type term struct {
	// serving is closed once server or err is set, and settled once replica is too.
	serving, settled chan struct{}
	server           *Server
	err              error
	replica          *replica
	replicaErr       error
	// ctx bounds the setting up of the replica.
	ctx   context.Context
	abort context.CancelFunc
}

func newTerm(ctx context.Context) *term {
	t := &term{serving: make(chan struct{}), settled: make(chan struct{})}
	t.ctx, t.abort = context.WithCancel(ctx)
	return t
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Node returns an empty node of our own, with a replica that is lag behind.
func (s *Supply) Node(ctx context.Context, lag time.Duration) (*Node, error) {
	n, t := &Node{supply: s, lag: lag}, newTerm(ctx)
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

// Borrow returns the i-th of the user's servers as a node, which must not be
// restarted or failed over.
func (s *Supply) Borrow(ctx context.Context, i int) *Node {
	n, t := &Node{URL: s.theirs[i].URL, lag: NoReplica}, newTerm(ctx)
	t.server = s.theirs[i]
	n.current.Store(t)
	n.begin(t)
	return n
}

// begin opens a term to traffic, and then gives it a replica.
func (n *Node) begin(t *term) {
	defer close(t.settled)
	defer t.abort()
	if close(t.serving); t.err != nil || n.lag == NoReplica {
		return
	}
	server, err := n.supply.take(t.ctx)
	if err == nil {
		if t.replica, err = attach(t.ctx, server, t.server, n.lag); err != nil {
			server.Close()
		}
	}
	if err != nil {
		t.replicaErr = fmt.Errorf("cannot set up a replica: %w", err)
	}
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
	n.replace(ctx, func(old *term) (*Server, error) {
		old.abort()
		old.server.Close()
		if <-old.settled; old.replica != nil {
			old.replica.sever(0)
			old.replica.Close()
		}
		if spare := n.spare.Swap(nil); spare != nil {
			return spare, nil
		}
		return n.supply.take(ctx)
	})
}

// Failover kills the node's server and promotes its replica, which lacks the
// last lag of writes. lag is at most the node's own. It does not wait. Just after
// another fault the new replica has yet to catch up, and then all data is lost.
func (n *Node) Failover(ctx context.Context, lag time.Duration) {
	if t := n.current.Load(); !isClosed(t.settled) {
		n.Restart(ctx)
		return
	} else if t.replica != nil {
		t.replica.sever(proc.Now() - lag)
	}
	n.replace(ctx, func(old *term) (*Server, error) {
		if old.server.Close(); old.replicaErr != nil {
			return nil, old.replicaErr
		}
		if err := old.replica.promote(ctx); err != nil {
			old.replica.Close()
			return nil, err
		}
		return old.replica.Server, nil
	})
}

// replace ends the current term. successor must close all of its servers but the one that it returns.
func (n *Node) replace(ctx context.Context, successor func(old *term) (*Server, error)) {
	t := newTerm(ctx)
	old := n.current.Swap(t)
	// In the usual case the server is dead by the time that the fault has fired.
	if isClosed(old.settled) && old.err == nil {
		old.server.group.Kill()
	}
	go func() {
		if <-old.serving; old.err != nil {
			t.err = old.err
		} else {
			t.server, t.err = successor(old)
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
	case t.replica != nil:
		// A former replica or primary keeps state that the next run should not meet.
		t.replica.sever(0)
		t.replica.Close()
		t.server.Close()
	default:
		n.supply.giveBack(ctx, t.server)
	}
	return nil
}
