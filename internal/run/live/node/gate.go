package node

import (
	"bytes"
	"context"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
)

// gate is the address at which other Redis servers reach one. It holds the server's
// replication stream back, and can be shut. No client of a run passes it.
type gate struct {
	net.Listener
	pace    atomic.Pointer[pace]
	opening atomic.Pointer[opening]
}

// pace is how a gate holds a replication stream back.
type pace struct {
	// lag is the least time for which each write is held, and hold the usual time.
	lag, hold time.Duration
	// heedsWait cuts the hold short when a WAIT makes the primary ask for a confirmation.
	heedsWait bool
}

// opening is a time for which a gate is open.
type opening struct {
	// shut is closed at its end. What the server sent up to cutoff still arrives.
	shut   chan struct{}
	cutoff time.Duration
}

func newGate() (*gate, error) {
	listener, err := Listen()
	g := &gate{Listener: listener}
	g.pace.Store(new(pace))
	g.open()
	return g, err
}

func (g *gate) open() { g.opening.Store(&opening{shut: make(chan struct{})}) }

// shut ends the gate's connections, and drops what the server has sent since cutoff.
func (g *gate) shut(cutoff time.Duration) {
	if o := g.opening.Load(); !isClosed(o.shut) {
		o.cutoff = cutoff
		close(o.shut)
	}
}

func (g *gate) close() {
	g.shut(0)
	_ = g.Close()
}

// serve relays each connection to the server that dial reaches, until the gate is closed.
func (g *gate) serve(dial func() (net.Conn, error)) {
	accept(g, func(peer net.Conn) {
		if o := g.opening.Load(); !isClosed(o.shut) {
			if server, err := dial(); err == nil {
				g.relay(o, peer.(*net.TCPConn), server)
			}
		}
	})
}

// accept calls handle for each connection, and closes the connection afterwards.
func accept(listener net.Listener, handle func(net.Conn)) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

// stream is what a server sends to one peer through a gate.
type stream struct {
	*opening
	gate   *gate
	chunks *queue.Queue[chunk]
	// replicates is set once the peer has shown itself to be a replica.
	replicates atomic.Bool
	// asked is when the server last asked for a confirmation, and nudge says that it has changed.
	asked atomic.Int64
	nudge chan struct{}
}

type chunk struct {
	sent time.Duration
	data []byte
}

func (g *gate) relay(o *opening, peer *net.TCPConn, server net.Conn) {
	s := &stream{opening: o, gate: g, chunks: queue.New[chunk](), nudge: make(chan struct{}, 1)}
	ctx, done := context.WithCancel(context.Background())
	defer done()
	go func() {
		select {
		case <-o.shut:
		case <-ctx.Done():
		}
		_ = server.Close()
	}()
	go func() {
		defer s.chunks.Close()
		readAll(server, s.take)
	}()
	go func() {
		s.deliver(peer)
		// A full close could reset the connection, and lose what the replica has yet to read.
		_ = peer.CloseWrite()
	}()
	readAll(peer, func(data []byte) {
		if bytes.Contains(data, []byte("PSYNC")) {
			s.replicates.Store(true)
		}
		_, _ = server.Write(data) // The server may have gone first.
	})
}

func readAll(from io.Reader, use func([]byte)) {
	buffer := make([]byte, 16<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		use(buffer[:n])
	}
}

func (s *stream) take(data []byte) {
	now := proc.Now()
	if s.gate.pace.Load().heedsWait && bytes.Contains(data, []byte("GETACK")) {
		s.asked.Store(int64(now))
		select {
		case s.nudge <- struct{}{}:
		default:
		}
	}
	s.chunks.Put(chunk{now, slices.Clone(data)})
}

func (s *stream) deliver(to io.Writer) {
	for c := range s.chunks.All() {
		if s.replicates.Load() {
			s.holdBack(c.sent)
		}
		if isClosed(s.shut) && c.sent > s.cutoff {
			return
		}
		_, _ = to.Write(c.data)
	}
}

func (s *stream) holdBack(sent time.Duration) {
	pace := s.gate.pace.Load()
	proc.SleepUntil(sent+pace.lag, s.shut)
	for sent > time.Duration(s.asked.Load()) && proc.Now() < sent+pace.hold && !isClosed(s.shut) {
		select {
		case <-time.After(sent + pace.hold - proc.Now()):
		case <-s.nudge:
		case <-s.shut:
		}
	}
}
