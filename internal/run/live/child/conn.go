package child

import (
	"context"
	"crypto/tls"
	"errors"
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

// endpoints returns the way to each node. The address is always that of the link, so
// that a client which dials by itself passes through it too.
func (s *server) endpoints() ([]wire.Endpoint, error) {
	endpoints := make([]wire.Endpoint, len(s.URLs))
	for i, url := range s.URLs {
		options, err := node.ParseURL(url)
		if err != nil {
			return nil, err
		}
		s.nodes = append(s.nodes, options)
		endpoints[i] = wire.Endpoint{
			Node: workload.NodeID(i), Addr: s.Addrs[i], Dial: s.dial, Username: options.Username, Password: options.Password, DB: options.DB,
		}
		if !s.Direct {
			endpoints[i].Hint = func(hint *wire.Hint) { s.host.journal.Hint(s.seat, hint) }
		}
	}
	return endpoints, nil
}

// dial is the server's strategies.Config.Dial.
func (s *server) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	id := slices.Index(s.Addrs, addr)
	if id < 0 {
		return nil, errors.New("the run has no node at " + addr + ": dial one of Config.Addrs")
	}
	// A closed server's ports may be another's by now.
	if s.life.Err() != nil {
		return nil, net.ErrClosed
	}
	route := redis.Options{Network: "tcp", Addr: addr}
	if s.Direct {
		route = s.nodes[id]
	}
	socket, err := new(net.Dialer).DialContext(ctx, route.Network, route.Addr)
	if err != nil {
		return nil, err
	}
	var conn net.Conn = &patientConn{Conn: socket, server: s}
	if route.TLSConfig != nil {
		conn = tls.Client(conn, route.TLSConfig)
	}
	if err := node.LogIn(conn, &s.nodes[id]); err != nil {
		_ = socket.Close()
		return nil, err
	}
	if s.Direct {
		conn = &directConn{Conn: conn, server: s, node: workload.NodeID(id)}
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
	if name, sender := wire.FirstString(p), s.sender.Load(); name != "" && sender != nil && !wire.IsHandshake(name) {
		detail := &history.Detail{Name: name, Node: c.node.String()}
		c.asked.Store(detail)
		s.host.journal.Append(s.seat, &history.Event{Type: history.Invoke, Op: history.Command, Worker: *sender, Detail: detail}, s.origin)
	}
	return c.Conn.Write(p)
}

func (c *directConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if asked := c.asked.Swap(nil); asked != nil && n > 0 {
		if reason := wire.Refusal(c.server.setup.Strategy.NeedsOneOf, c.node, asked.Name, p[:n]); reason != "" {
			c.server.notify(Notice{Failure: reason})
			select {} // The harness ends the run, and the lock must not act on the refusal meanwhile.
		}
	}
	return n, err
}
