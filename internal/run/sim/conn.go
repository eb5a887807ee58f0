package sim

import (
	"bytes"
	"io"
	"net"
	"os"
	"time"

	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/internal/run/wire"
)

// conn is a client's end of a connection to a node. Only Read blocks: go-redis
// holds a mutex while a subscriber dials and writes, and a goroutine that waits
// for a mutex stops virtual time.
type conn struct {
	server *server
	tap    *wire.Tap
	number int

	call *wire.Call
	// unsent is what the client has written, and unread what has arrived for it.
	unsent, unread []byte
	wake           chan struct{}
	// deadline is the read deadline, or zero. alarm is when it is next looked at.
	deadline, alarm time.Duration

	stirred, greeted, reading bool
	closed, reset, timedOut   bool

	// The rest belongs to the network.
	session *simredis.Session
	// incoming holds the replies that are on their way, oldest first.
	incoming []packet
	// deliver is the method value of deliverArrived, made once.
	deliver func()
	// severed is set once traffic has been lost. As in TCP, nothing gets past the gap.
	severed bool
	// Traffic in each direction arrives in order, so no earlier than these times.
	lastToNode, lastToClient time.Duration
}

func newConn(s *server, tap *wire.Tap, number int) *conn {
	c := &conn{server: s, tap: tap, number: number, wake: make(chan struct{}, 1), closed: s.world.over}
	s.conns[c], c.deliver = struct{}{}, c.deliverArrived
	return c
}

// stir asks the scheduler to attend to c.
func (c *conn) stir() {
	if w := c.server.world; !c.stirred {
		c.stirred, w.stirred = true, append(w.stirred, c)
		w.nudge()
	}
}

func (c *conn) Write(p []byte) (int, error) {
	w := c.server.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.closed {
		return 0, net.ErrClosed
	}
	if !c.greeted {
		if c.greeted = true; bytes.Contains(p[:min(len(p), 20)], []byte("\r\nhello\r\n")) {
			c.unread = append(c.unread, "*0\r\n"...)
			return len(p), nil
		}
	}
	if len(c.unsent) == 0 {
		c.call = c.tap.Claim(p)
	}
	c.unsent = append(c.unsent, p...)
	c.stir()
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
			return 0, os.ErrDeadlineExceeded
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
		notify(c.wake)
		c.stir()
		if c.call != nil {
			c.call.Dropped()
		}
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
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return loopback }
func (c *conn) RemoteAddr() net.Addr             { return loopback }

var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 6379}

func (c *conn) actor() actor { return c.server.actorOf(c.call) }

// rouse gives the turn to whoever is reading.
func (c *conn) rouse() {
	if c.reading {
		c.server.world.turn = c.actor()
		notify(c.wake)
	}
}

// watchDeadline keeps one alarm for the connection, however many reads it makes.
func (c *conn) watchDeadline() {
	if !c.reading || c.deadline == 0 || c.alarm != 0 && c.alarm <= c.deadline {
		return
	}
	w, alarm := c.server.world, c.deadline
	c.alarm = alarm
	w.schedule(alarm, c.server, func() {
		if c.alarm != alarm {
			return
		}
		switch c.alarm = 0; {
		case c.replyWaiting():
			// A reply that arrived during a pause is read, even if the deadline passed too.
			c.deliverArrived()
		case c.reading && c.deadline != 0 && c.deadline <= w.now:
			c.timedOut = true
			c.rouse()
		default:
			c.watchDeadline()
		}
	})
}
