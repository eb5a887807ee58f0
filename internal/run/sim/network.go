package sim

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// address is where a simulated node is. A client that dials it for real fails at
// once and sends no packet: the port does not exist, and TCP cannot connect to the
// host, which is a multicast address kept for documentation. A host name would start
// the resolver.
func address(node workload.NodeID) *net.TCPAddr {
	return &net.TCPAddr{IP: net.IPv4(233, 252, 0, 1), Port: 70_000 + int(node)}
}

// dial is the server's strategies.Config.Dial.
func (s *server) dial(_ context.Context, _, addr string) (net.Conn, error) {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	node := workload.NodeID(slices.Index(w.addrs, addr))
	if w.over {
		return nil, w.refuse()
	} else if node < 0 {
		return nil, errors.New("the simulator has no node at " + addr + ": dial one of Config.Addrs")
	}
	s.dialled[node]++
	w.lockDialled = w.lockDialled || node != workload.StoreNode
	c := &conn{server: s, node: node, number: s.dialled[node], wake: make(chan struct{}, 1)}
	c.link, c.session = s.link.Open(node, c), w.nodes[node].Open(c.push)
	s.conns[c] = struct{}{}
	return c, nil
}

// transit draws the time that traffic takes one way: half the scenario's
// latency, give or take a half of that.
func (w *world) transit() time.Duration {
	quarter := int64(w.setup.Scenario.Latency) / 4
	return time.Duration(quarter + w.random.Int64N(2*quarter))
}

// Arrival implements wire.Transport.
func (c *conn) Arrival(way wire.Direction) time.Duration {
	w := c.server.world
	if way == wire.ToClient && w.executing == c && w.replyAt > 0 {
		return w.replyAt
	}
	return max(w.now+w.transit(), w.replyAt)
}

// At implements wire.Transport. A command that reaches a node wakes nobody before
// its reply is back, unless a fault strikes it there. So its step can be lazy.
func (c *conn) At(way wire.Direction, t time.Duration, do func()) {
	w := c.server.world
	if way == wire.ToNode {
		w.scheduleCommand(t, t+w.transit(), !w.watchesWire, do)
		return
	}
	// Workers that share a connection get their replies at instants of their own, as after a pause.
	c.lastArrival = max(t, c.lastArrival+1)
	w.scheduleRandom(c.lastArrival, do)
}

// ToNode implements wire.Transport.
func (c *conn) ToNode(command *wire.Command) {
	if c.session.Ended() {
		return
	}
	w := c.server.world
	w.executing = c
	heartbeat.Add(1)
	writes := w.nodes[c.node].Writes()
	replies := c.session.Do(nil, command.Args)
	command.WroteNothing = w.nodes[c.node].Writes() == writes
	w.collect(c.node, command)
	// The link may strike the node, so it hears of pushes only now that the command is over.
	pushes := w.pushes
	w.pushes = nil
	for _, p := range pushes {
		p.to.receive(p.values)
	}
	if c.receive(replies); c.session.Ended() {
		c.link.NodeClosed()
	}
	w.executing = nil
}

// push is what a node has sent that no command has just asked for.
type push struct {
	to     *conn
	values []byte
}

func (c *conn) push(values []byte) {
	if w := c.server.world; w.executing != nil {
		w.pushes = append(w.pushes, push{c, values})
	} else {
		c.receive(values)
	}
}

func (c *conn) receive(values []byte) {
	for len(values) > 0 {
		size, value, err := wire.SplitValues(values, true)
		if size == 0 {
			panic(errors.Join(errors.New("the simulator's Redis sent a broken value"), err))
		}
		c.link.Receive(value)
		values = values[size:]
	}
}

// ToClient implements wire.Transport.
func (c *conn) ToClient(value []byte, worker int) {
	w := c.server.world
	if c.writing { // The reply to a handshake.
		c.unread = append(c.unread, value...)
		notify(c.wake)
	} else if len(c.backlog) == 0 && c.server.link.Running(w.now) {
		c.handOver(value, worker)
	} else {
		c.backlog = append(c.backlog, value)
		w.schedule(w.now, c.server, func() {
			c.handOver(c.backlog[0], worker)
			c.backlog = c.backlog[1:]
		})
	}
}

func (c *conn) handOver(value []byte, worker int) {
	c.unread, c.reset = append(c.unread, value...), value == nil
	c.rouse(worker)
}

// CloseClient implements wire.Transport.
func (c *conn) CloseClient() { c.ToClient(nil, 0) }

// CloseNode implements wire.Transport.
func (c *conn) CloseNode() { c.session.Close() }
