package app

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/proxy"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

func (s *server) connect() ([]*redis.Client, error) {
	clients := make([]*redis.Client, len(s.URLs))
	for i, url := range s.URLs {
		options, err := node.ParseURL(url)
		if err != nil {
			return nil, err
		}
		tap := &wire.Tap{Server: s.Server, Node: workload.NodeID(i), Callers: &s.callers, Observer: s, Exact: s.Faulty}
		secure := options.TLSConfig
		options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
			return s.dial(ctx, network, addr, secure, tap)
		}
		clients[i] = redis.NewClient(wire.Options(options, &s.Scenario))
		clients[i].AddHook(tap)
	}
	return clients, nil
}

func (s *server) dial(ctx context.Context, network, addr string, secure *tls.Config, tap *wire.Tap) (net.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	socket := raw.(syscall.Conn)
	c := &conn{Conn: patientConn{raw, socket}, server: s, tap: tap, node: tap.Node.String()}
	if secure == nil {
		return plainConn{c, socket}, nil
	}
	encrypted := tls.Client(c.Conn, secure)
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, err
	}
	c.Conn = encrypted
	return c, nil
}

// plainConn lets go-redis see that an idle connection has closed, as it would on a bare socket.
type plainConn struct {
	*conn
	socket syscall.Conn
}

func (c plainConn) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }

// patientConn settles a race that a pause leaves open: a reply that arrived
// during the pause is read, even if the deadline passed too.
type patientConn struct {
	net.Conn
	socket syscall.Conn
}

func (c patientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) && proc.Readable(c.socket) && c.SetReadDeadline(time.Time{}) == nil {
		n, err = c.Conn.Read(p)
		// The rest of a reply that is only partly here gets no such favour.
		_ = c.SetReadDeadline(time.Now())
	}
	return n, err
}

// SetWriteDeadline does nothing, so that a write which a pause held up still happens.
func (patientConn) SetWriteDeadline(time.Time) error { return nil }

// conn records each round trip, and ties it to its call.
type conn struct {
	net.Conn
	server *server
	tap    *wire.Tap
	node   string

	call atomic.Pointer[wire.Call]
	// unsent is the start of a command that go-redis has yet to finish writing.
	unsent []byte
	args   [][]byte
}

func (c *conn) Write(p []byte) (int, error) {
	payload := p
	if len(c.unsent) > 0 {
		payload = append(c.unsent, p...)
	}
	name, whole := c.firstCommand(payload)
	if !whole {
		c.unsent = append(c.unsent, p...)
		return len(p), nil
	}
	c.unsent = nil
	if !proxy.IsHandshake(name) {
		payload = c.announce(name, payload)
	}
	if _, err := c.Conn.Write(payload); err != nil {
		return 0, err
	}
	return len(p), nil
}

// firstCommand also reports whether the payload ends where a command does.
func (c *conn) firstCommand(payload []byte) (name string, whole bool) {
	for len(payload) > 0 {
		var err error
		if whole, c.args, _, payload, err = redcon.ReadNextCommand(payload, c.args[:0]); err != nil || !whole {
			return name, err != nil
		}
		if name == "" && len(c.args) > 0 {
			name = string(c.args[0])
		}
	}
	return name, true
}

// announce lets faults strike a round trip before it leaves, and returns it with its tag.
func (c *conn) announce(name string, payload []byte) []byte {
	s, call := c.server, c.tap.Claim(payload)
	c.call.Store(call)
	detail := history.Detail{Name: name, Node: c.node}
	e := history.Event{Type: history.Invoke, Op: history.Command, Detail: &detail}
	if call != nil {
		if detail.Step = string(call.Step); call.Request != nil {
			e.Worker, e.Key = call.Request.Worker.Name, call.Request.Item
		}
		if s.Faulty {
			tag := proxy.Tag{Point: call.Point(workload.Send)}
			if s.watches(call.Step, workload.Send) {
				tag.Effect = s.ask(tag.Point)
			}
			payload = append(tag.Append(nil), payload...)
		}
	}
	if e.Worker == "" && s.Server == workload.ProbeServer {
		e.Worker = history.ProbeWorker
	}
	s.journal.Append(&e, s.origin)
	return payload
}

func (c *conn) Close() error {
	if call := c.call.Load(); call != nil {
		call.Dropped()
	}
	return c.Conn.Close()
}
