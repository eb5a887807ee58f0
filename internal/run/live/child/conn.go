package child

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// connect works out the way to each node. An address is always that of the link, so
// that a client which dials by itself passes through it too.
func (s *server) connect() error {
	for i, n := range s.Nodes {
		to := wire.Endpoint{Node: workload.NodeID(i), Addrs: n.Addrs, Master: n.Master}
		if !s.Direct {
			to.Hint = func(hint *wire.Hint) { s.host.journal.Hint(s.seat, hint) }
		}
		if s.setup.IsSQL(to.Node) {
			var err error
			if to.Pool, err = s.openPool(to, n.URL); err != nil {
				return fmt.Errorf("each worker needs a connection to PostgreSQL: %w", err)
			}
		} else {
			options, err := node.ParseURL(n.URL)
			if err != nil {
				return err
			}
			to.Username, to.Password, to.DB = options.Username, options.Password, options.DB
			to.Dial = func(ctx context.Context, _, addr string) (net.Conn, error) { return s.dial(ctx, to.Node, addr) }
		}
		s.endpoints = append(s.endpoints, to)
	}
	return nil
}

// locate returns the node at an address, and the URL of its server there. An address that is
// no seed has been announced, and is taken to belong to the node that the client was made for.
func (s *server) locate(madeFor workload.NodeID, addr string) (id workload.NodeID, url string, err error) {
	for i, n := range s.Nodes {
		if seed := slices.Index(n.Addrs, addr); seed >= 0 {
			return workload.NodeID(i), n.Seeds[seed], nil
		}
	}
	if !s.setup.TopologyAt(madeFor).Elects() {
		return 0, "", errors.New("the run has no node at " + addr + ": dial one of Config.Addrs")
	}
	return madeFor, node.WithAddr(s.Nodes[madeFor].URL, addr), nil
}

// dial is the server's strategies.Config.Dial.
func (s *server) dial(ctx context.Context, madeFor workload.NodeID, addr string) (net.Conn, error) {
	id, url, err := s.locate(madeFor, addr)
	if err != nil {
		return nil, err
	}
	options, err := node.ParseURL(url)
	if err != nil {
		return nil, err
	}
	// A closed server's ports may be another's by now.
	if s.life.Err() != nil {
		return nil, net.ErrClosed
	}
	route := &redis.Options{Network: "tcp", Addr: addr}
	if s.Direct {
		route = &options
	}
	socket, err := new(net.Dialer).DialContext(ctx, route.Network, route.Addr)
	if err != nil {
		return nil, err
	}
	var conn net.Conn = &patientConn{Conn: socket, server: s}
	if route.TLSConfig != nil {
		conn = tls.Client(conn, route.TLSConfig)
	}
	if err := node.LogIn(conn, &options); err != nil {
		_ = socket.Close()
		return nil, err
	}
	if s.Direct {
		conn = &directConn{Conn: conn, server: s, node: id}
	}
	if route.TLSConfig != nil {
		return conn, nil
	}
	return plainConn{conn, socket.(syscall.Conn)}, nil
}

// plainConn lets go-redis see that an idle connection has closed, as it would on a bare socket.
type plainConn struct {
	net.Conn
	socket syscall.Conn
}

func (c plainConn) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }

// patientConn settles a race. A process that wakes from a pause finds both its
// deadline passed and its reply there, or about to be. As in the simulator, the reply wins.
type patientConn struct {
	net.Conn
	server *server
	// deadline is the read deadline, if that lay in the future when it was set.
	deadline atomic.Pointer[time.Time]
}

// lateWake is how long after its deadline a read must end to show that the process was stopped.
const lateWake = 5 * time.Millisecond

func (c *patientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.server.awaitResume(); errors.Is(err, os.ErrDeadlineExceeded) {
		if deadline := c.deadline.Swap(nil); deadline != nil && time.Since(*deadline) > lateWake && c.Conn.SetReadDeadline(time.Now().Add(c.server.Grace)) == nil {
			return c.Conn.Read(p)
		}
	}
	return n, err
}

func (c *patientConn) SetReadDeadline(t time.Time) error {
	if c.deadline.Store(nil); !t.IsZero() && time.Until(t) > 0 {
		c.deadline.Store(&t)
	}
	return c.Conn.SetReadDeadline(t)
}

func (c *patientConn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetWriteDeadline does nothing, so that a write which a pause held up still happens.
func (*patientConn) SetWriteDeadline(time.Time) error { return nil }

// directConn goes straight to a node, in a run where no fault strikes traffic and the
// link would only slow it. It counts round trips, and notices a node that refuses the client.
type directConn struct {
	net.Conn
	server *server
	node   workload.NodeID
	// asked describes the round trip whose reply is next, if it counts.
	asked atomic.Pointer[history.Detail]
}

func (c *directConn) Write(p []byte) (int, error) {
	s := c.server
	name := "sql"
	if !s.setup.IsSQL(c.node) {
		name = wire.FirstString(p)
	}
	if sender := s.sender.Load(); name != "" && sender != nil && !wire.IsHandshake(name) {
		detail := &history.Detail{Name: name, Node: c.node.String()}
		c.asked.Store(detail)
		s.host.journal.Append(s.seat, &history.Event{Type: history.Invoke, Op: history.Command, Worker: *sender, Detail: detail}, s.origin)
	}
	return c.Conn.Write(p)
}

func (c *directConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if asked := c.asked.Swap(nil); asked != nil && n > 0 && !c.server.setup.IsSQL(c.node) {
		if reason := wire.Refusal(&c.server.setup, c.node, asked.Name, p[:n]); reason != "" {
			c.server.notify(Notice{Failure: reason})
			select {} // The harness ends the run, and the lock must not act on the refusal meanwhile.
		}
	}
	return n, err
}
