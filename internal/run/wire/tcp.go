package wire

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// This file moves traffic as TCP does. Each direction keeps its order, so whatever
// is delayed or dropped holds up all that follows it.

// Linux sends a lost packet again after 200 ms at the least, and doubles the wait
// each time, up to two minutes.
const (
	firstRetransmission = 200 * time.Millisecond
	lastRetransmission  = 2 * time.Minute
)

// parcel is a command, a value, or with neither the end of the connection.
type parcel struct {
	// command is set on a reply too.
	command *Command
	value   []byte
	// delay is what faults add to a dropped parcel's way once it gets through.
	delay time.Duration
}

// stream is one direction of a connection.
type stream struct {
	// travelling holds the parcels on their way, the last of which arrives at last.
	travelling []parcel
	last       time.Duration
	// dropped holds a parcel that a partition has dropped, and all that follow it.
	dropped []parcel
	// arrive takes the first parcel off the stream. It is a method value, made once.
	arrive func()
}

func (s *stream) pop() parcel {
	first := s.travelling[0]
	s.travelling = slices.Delete(s.travelling, 0, 1)
	return first
}

// conditions returns what the faults now in force do to the connection's next packet.
func (c *Conn) conditions() fault.Fate {
	if !c.server.working {
		return fault.Fate{}
	}
	fate := c.server.link.plan.Fate(c.server.ID, c.node)
	for _, split := range c.server.link.splits {
		fate.Dropped = fate.Dropped || split.cuts(c)
	}
	return fate
}

// cross carries out a parcel's fate. arrival is when it would arrive with no fault.
func (c *Conn) cross(way Direction, p parcel, fate fault.Fate, arrival time.Duration) {
	switch s := &c.streams[way]; {
	case c.broken:
	case fate.Reset:
		c.reset()
	case fate.Dead:
		// Real TCP gives up on a dead connection after a quarter of an hour. This one does so
		// after the bound, so that the fault ends even for a client with no timeout.
		c.broken = true
		c.stick()
		c.server.link.world.After(time.Duration(c.server.link.setup.Scenario.Bound), c.reset)
	case fate.Dropped || len(s.dropped) > 0:
		p.delay = fate.Delay
		if s.dropped = append(s.dropped, p); len(s.dropped) == 1 {
			c.stick()
			c.retransmit(way, firstRetransmission)
		}
	default:
		c.travel(way, p, arrival+fate.Delay)
	}
}

func (c *Conn) travel(way Direction, p parcel, arrival time.Duration) {
	s := &c.streams[way]
	s.travelling, s.last = append(s.travelling, p), max(s.last, arrival)
	c.transport.At(way, s.last, s.arrive)
}

// retransmit tries the dropped parcels again after a wait, if the connection is still open.
func (c *Conn) retransmit(way Direction, wait time.Duration) {
	link, s := c.server.link, &c.streams[way]
	link.world.After(time.Duration(float64(wait)*cmp.Or(link.setup.Scenario.Scale, 1)), func() {
		if c.broken {
			return
		}
		fate := c.conditions()
		if fate.Dropped && !fate.Reset {
			c.retransmit(way, min(2*wait, lastRetransmission))
			return
		}
		dropped, arrival := s.dropped, c.transport.Arrival(way)
		s.dropped = nil
		if len(c.streams[ToNode].dropped)+len(c.streams[ToClient].dropped) == 0 {
			c.free()
		}
		for _, p := range dropped {
			c.cross(way, p, fate, arrival+p.delay)
		}
	})
}

func (c *Conn) reachNode() {
	if p := c.streams[ToNode].pop(); p.command != nil {
		c.transport.ToNode(p.command)
	} else {
		c.transport.CloseNode()
	}
}

func (c *Conn) reachClient() {
	p := c.streams[ToClient].pop()
	if p.command != nil && !c.ended {
		c.open, c.answered = slices.Delete(c.open, 0, 1), c.answered-1
		p.command.settle(c.now())
		c.reach(p.command, workload.Reply)
	}
	// A pause at this very reply must take hold before the client can read it.
	if wait := c.server.frozen - c.now(); wait > 0 || len(c.withheld) > 0 {
		if c.withheld = append(c.withheld, p); len(c.withheld) == 1 {
			c.server.link.world.After(wait, func() {
				for _, p := range c.withheld {
					c.deliver(p)
				}
				c.withheld = nil
			})
		}
		return
	}
	c.deliver(p)
}

func (c *Conn) deliver(p parcel) {
	switch {
	case c.ended:
	case p.value == nil:
		c.end()
		c.transport.CloseClient()
	case p.command == nil || p.command.caller == nil:
		c.transport.ToClient(p.value, 0)
	default:
		c.transport.ToClient(p.value, p.command.caller.id.Number)
	}
}

// NodeClosed says that the node has closed the connection.
func (c *Conn) NodeClosed() {
	if !c.broken {
		c.reset()
	}
}

// reset closes the connection, and tells the client after the replies that are on their way.
func (c *Conn) reset() {
	if c.broken = true; !c.ended {
		c.recordDeaf()
		c.travel(ToClient, parcel{}, c.transport.Arrival(ToClient))
	}
}

// end is the client's last moment on the connection. The commands that are on their
// way still reach the node, but those that a partition has dropped are not sent again.
func (c *Conn) end() {
	if c.ended {
		return
	}
	if c.unstick != nil {
		c.recordDeaf()
	}
	c.broken, c.ended = true, true
	c.free()
	for _, command := range c.open {
		c.recordUnsure(command)
	}
	for _, command := range slices.Concat(c.open, c.unsent) {
		command.settle(c.now())
		c.server.expectAgain(command)
	}
	c.server.conns = slices.DeleteFunc(c.server.conns, func(other *Conn) bool { return other == c })
	if len(c.streams[ToNode].travelling) == 0 {
		c.transport.CloseNode()
	} else {
		c.travel(ToNode, parcel{}, 0)
	}
}

// stick and free bracket the time for which a fault holds the connection up.
func (c *Conn) stick() {
	if c.unstick == nil {
		since, end := c.now(), c.server.link.plan.HoldUp(c.server.ID, c.node)
		c.unstick = func() {
			end()
			c.record(history.LinkHeld, nil, c.now()-since)
		}
	}
}

func (c *Conn) free() {
	if c.unstick != nil {
		c.unstick()
		c.unstick = nil
	}
}

// recordUnsure notes a command that may have left a key without its client knowing.
func (c *Conn) recordUnsure(command *Command) {
	if step := command.point.Step; (step == workload.Acquire || step == workload.Renew) && !command.listens() && !strings.HasSuffix(command.Name, "subscribe") {
		c.record(history.LinkUnsure, command, 0)
	}
}

func (c *Conn) recordDeaf() {
	if c.listening {
		c.record(history.LinkDeaf, nil, 0)
	}
}

func (c *Conn) record(what string, command *Command, length time.Duration) {
	e := history.Event{
		T: c.now(), Type: history.Info, Op: history.Link,
		Detail: &history.Detail{Name: what, Server: c.server.name, Node: c.node.String(), For: length},
	}
	if command != nil {
		e.Worker, e.Key = command.Sender(), command.point.Item
	}
	c.server.link.world.Insert(e)
}
