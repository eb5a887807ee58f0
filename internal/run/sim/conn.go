package sim

import (
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// conn is a client's end of a connection to a node. Only Read blocks. Clients hold
// a mutex while they dial, shake hands and write, and a goroutine that waits for a
// mutex stops virtual time.
type conn struct {
	server *server
	node   workload.NodeID
	// number counts the server's connections to the node.
	number int
	link   *wire.Conn

	// unread is what the client can read. backlog holds the values that have reached
	// its server during a pause, where nil is the end of the connection.
	unread  []byte
	backlog [][]byte
	wake    chan struct{}
	// deadline is the read deadline, or zero. alarm is when it is next looked at.
	deadline, alarm time.Duration

	stirred, reading, writing bool
	closed, reset, timedOut   bool

	session *simredis.Session
	// lastArrival is when the latest value reaches the client.
	lastArrival time.Duration
}

// stir asks the scheduler to attend to c.
func (c *conn) stir() {
	if w := c.server.world; !c.stirred {
		c.stirred, w.stirred = true, append(w.stirred, c)
		w.nudge()
	}
}

// attend takes up what the client has done since the scheduler's last step.
func (c *conn) attend() {
	c.stirred = false
	if c.link.Flush(); c.closed {
		delete(c.server.conns, c)
	}
	c.watchDeadline()
}

func (c *conn) Write(p []byte) (int, error) {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.closed {
		return 0, w.refuse()
	}
	c.stir()
	c.writing = true
	err := c.link.Write(p)
	if c.writing = false; err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *conn) Read(p []byte) (int, error) {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case len(c.unread) > 0:
			n := copy(p, c.unread)
			c.unread = c.unread[:copy(c.unread, c.unread[n:])]
			return n, nil
		case c.reset:
			return 0, io.EOF
		case c.timedOut:
			return 0, &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
		}
		c.reading = true
		c.stir()
		w.mu.Unlock()
		<-c.wake
		w.mu.Lock()
		c.reading = false
	}
}

func (c *conn) Close() error {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if !c.closed {
		c.closed = true
		c.link.Close()
		notify(c.wake)
		c.stir()
	}
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	c.deadline, c.timedOut = 0, false
	if !t.IsZero() {
		c.deadline = max(1, t.Sub(w.start))
	}
	if c.reading {
		c.stir()
	}
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return address(workload.StoreNode) }
func (c *conn) RemoteAddr() net.Addr             { return address(c.node) }

// SyscallConn lets go-redis see that the node has closed an idle connection, as it
// would by peeking at a real socket.
func (c *conn) SyscallConn() (syscall.RawConn, error) {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.reset {
		return nil, io.EOF
	}
	return noSocket{}, nil
}

type noSocket struct{}

func (noSocket) Control(func(uintptr)) error    { return nil }
func (noSocket) Read(func(uintptr) bool) error  { return nil }
func (noSocket) Write(func(uintptr) bool) error { return nil }

// rouse gives the turn to whoever is reading, as that worker.
func (c *conn) rouse(worker int) {
	if c.reading {
		c.server.world.turn = actor{c.server, worker}
		notify(c.wake)
	}
}

// expiry is when the read times out. A process that wakes from a pause races its
// timers against its sockets. Here the sockets win: there is time for one more round trip.
func (c *conn) expiry() time.Duration {
	if resumes := c.server.link.Resumes; resumes > 0 {
		return max(c.deadline, resumes+2*time.Duration(c.server.world.setup.Scenario.Latency))
	}
	return c.deadline
}

// watchDeadline keeps one alarm for the connection, however many reads it makes.
func (c *conn) watchDeadline() {
	if !c.reading || c.deadline == 0 || c.alarm != 0 && c.alarm <= c.expiry() {
		return
	}
	w, alarm := c.server.world, c.expiry()
	c.alarm = alarm
	w.schedule(alarm, c.server, func() {
		if c.alarm != alarm {
			return
		}
		if c.alarm = 0; c.reading && c.deadline != 0 && c.expiry() <= w.now {
			c.timedOut = true
			c.rouse(0)
		} else {
			c.watchDeadline()
		}
	})
}
