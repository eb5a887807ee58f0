package wire

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Direction is the way that traffic goes.
type Direction int

// The directions.
const (
	ToNode Direction = iota
	ToClient
)

// Transport is how an engine moves the bytes of one connection.
type Transport interface {
	// Arrival returns when traffic that leaves now would arrive if no fault struck it.
	Arrival(Direction) time.Duration
	// At calls do at a time at which traffic arrives.
	At(way Direction, t time.Duration, do func())

	// ToNode has the node run a command. The engine passes what the node sends to Conn.Receive.
	ToNode(*Command)
	// ToClient gives the client a value. worker is the number of the worker that
	// is likely to be waiting for it, or zero.
	ToClient(value []byte, worker int)
	// CloseNode and CloseClient close the connection at one end. Either may be repeated.
	CloseNode()
	CloseClient()
}

// Conn is one connection between a client and a node.
type Conn struct {
	server    *Server
	node      workload.NodeID
	transport Transport
	// deployed says that the node has more servers than one. sql is set if it is PostgreSQL.
	deployed bool
	sql      *sqlSession

	// partial is the start of a command that the client has not finished writing.
	partial []byte
	// unsent holds the commands that have not left the server. open holds those that
	// have, until the client has their replies. The node has answered the first few of them.
	unsent, open []*Command
	answered     int
	streams      [2]stream
	// withheld holds what has reached a server that is just being paused.
	withheld []parcel

	// greeted is set once the handshake is over, subscribed once replies may be
	// messages, and listening once the client counts on being told of a release.
	greeted, subscribed, listening bool
	// closing says that the client has closed, and resuming that Flush waits for a pause to end.
	closing, resuming bool
	// broken says that no more traffic enters the link, and ended that the client is done with it.
	broken, ended bool
	// unstick ends the time for which a fault holds the connection up, if one does.
	unstick func()
}

// Open starts a connection from the server to a node.
func (s *Server) Open(node workload.NodeID, transport Transport) *Conn {
	c := &Conn{server: s, node: node, transport: transport, broken: s.Dead, ended: s.Dead}
	c.streams[ToNode].arrive, c.streams[ToClient].arrive = c.reachNode, c.reachClient
	if c.deployed = s.link.setup.TopologyAt(node) != strategies.Standalone; s.link.setup.IsSQL(node) {
		c.sql = new(sqlSession)
	}
	if !s.Dead {
		s.conns = append(s.conns, c)
	}
	return c
}

func (c *Conn) now() time.Duration { return c.server.link.world.Now() }

// Write takes what the client has written. It answers a handshake at once, and
// leaves all other commands for Flush. The commands of one write are a round trip.
func (c *Conn) Write(p []byte) error {
	if len(c.partial) > 0 {
		p = append(c.partial, p...)
	}
	var hint *Hint
	for {
		command, rest, err := c.next(p)
		if err != nil {
			return err
		} else if len(rest) == len(p) {
			c.partial = append(c.partial[:0], p...)
			return nil
		} else if p = rest; command == nil {
			continue
		}
		if command.conn = c; command.handshake {
			c.listening = c.listening || command.listens()
			c.open = append(c.open, command)
			c.transport.ToNode(command)
			continue
		}
		if hint == nil { // One hint covers a whole pipeline.
			hint = c.server.takeHint(command.Args, c.node)
		}
		command.hint, c.unsent = hint, append(c.unsent, command)
	}
}

// next frames the first command of a stream, as NextCommand does.
func (c *Conn) next(stream []byte) (command *Command, rest []byte, err error) {
	if c.sql != nil {
		if command, rest, err = c.sql.next(stream); err != nil {
			c.server.link.world.Abort(err.Error())
		}
		return command, rest, err
	}
	args, rest, err := NextCommand(stream)
	if args == nil {
		return nil, rest, err
	}
	name := strings.ToLower(args[0])
	c.greeted = c.greeted || !IsHandshake(name)
	return &Command{Args: args, Name: name, handshake: !c.greeted}, rest, nil
}

// Worker returns the number of the worker that is known to have written what
// Flush has yet to send, or zero. An engine can sort connections by it.
func (c *Conn) Worker() int {
	if len(c.unsent) == 0 || c.unsent[0].hint == nil {
		return 0
	}
	return c.unsent[0].hint.Worker
}

// Close says that the client has closed the connection. It takes effect with Flush.
func (c *Conn) Close() { c.closing = true }

// Flush sends what the client has written, unless its server is paused. A simulated
// server's timers run on during a pause, so this is what keeps it from acting.
func (c *Conn) Flush() {
	for _, command := range c.unsent {
		if command.point.Traffic == nil {
			c.server.attribute(command)
		}
	}
	arrival := time.Duration(-1)
	for len(c.unsent) > 0 && c.server.Running(c.now()) {
		command := c.unsent[0]
		if !command.placed {
			// The fault may be a pause or a crash, so the loop looks at the server again.
			command.placed, command.fate = true, c.reach(command, workload.Send)
			continue
		}
		if arrival < 0 {
			arrival = c.transport.Arrival(ToNode)
			c.recordRoundTrip(command)
		}
		c.unsent = slices.Delete(c.unsent, 0, 1)
		c.send(command, arrival)
	}
	switch {
	case c.server.Dead || c.resuming || !c.closing && len(c.unsent) == 0:
	case c.server.Running(c.now()):
		c.end()
	default:
		c.resuming = true
		c.server.link.world.After(c.server.Resumes-c.now(), func() {
			c.resuming = false
			c.Flush()
		})
	}
}

// reach lets the faults that wait at a phase of a command fire.
func (c *Conn) reach(command *Command, phase workload.Phase) fault.Fate {
	faults := c.server.link.plan
	if command.point.Step == "" || !faults.WatchesWire() {
		return fault.Fate{}
	}
	command.point.Phase = phase
	return faults.Reach(command.point)
}

func (c *Conn) recordRoundTrip(command *Command) {
	if link := c.server.link; c.server.working {
		link.world.Insert(history.Event{
			T: c.now(), Type: history.Invoke, Op: history.Command, Worker: command.Sender(), Key: command.point.Item,
			Detail: link.detail(command.Name, c.node, command.point.Step),
		})
	}
}

func (c *Conn) send(command *Command, arrival time.Duration) {
	fate := command.fate.Add(c.conditions())
	command.sent, command.delayed = c.now(), fate.Delay > 0 || fate.Dropped
	c.subscribed, c.listening = c.subscribed || command.subscribes(), c.listening || command.listens()
	c.open = append(c.open, command)
	c.refuse(command, fate.Error)
	c.cross(ToNode, parcel{command: command}, fate, arrival)
}

// refuse keeps the node from running a command that a fault makes it refuse. The node
// is sent a GET with no key instead. That holds the reply's place in a pipeline,
// and it dooms an open transaction just as the real refusal would.
func (c *Conn) refuse(command *Command, code refusal.Code) {
	scripts := &c.server.link.scripts
	if code == refusal.NoScript {
		scripts.flush(c.node)
	}
	if code != "" && command.RefusedBy(workload.ErrorCode(code)) {
		command.refusal = code
	} else if !scripts.admit(command, c.node) {
		command.refusal = refusal.NoScript
	}
	if command.refusal != "" {
		command.Args = []string{"get"}
	}
}

// Answers returns the command that a value from the node is the reply to, or nil
// if the node sent it unasked.
func (c *Conn) Answers(value []byte) *Command {
	if c.answered == len(c.open) || c.sql != nil && value[0] == notification {
		return nil
	}
	next := c.open[c.answered]
	if value[0] == '>' || c.subscribed {
		// A subscription is answered by a message of its own name, one for each channel.
		kind := FirstString(value)
		if kind != next.Name && (value[0] == '>' || strings.HasSuffix(kind, "message") || strings.HasSuffix(kind, "subscribe")) {
			return nil
		}
	}
	return next
}

// Receive takes one whole value from the node, and keeps it.
func (c *Conn) Receive(value []byte) {
	command := c.Answers(value)
	if command != nil && c.sql != nil {
		c.sql.read(command, value)
	}
	var fate fault.Fate
	switch {
	case command == nil:
	case command.handshake:
		c.open = slices.Delete(c.open, c.answered, c.answered+1)
		c.transport.ToClient(value, 0)
		return
	default:
		c.answered++
		if command.refusal != "" {
			c.server.expectAgain(command)
			if value = command.refusal.Reply(); command.listens() {
				c.recordDeaf()
			}
		} else if c.deployed && refusal.Redirects(value) {
			c.server.expectAgain(command)
		} else if command.point.Step != "" {
			c.checkAccess(command, value)
			if use := command.usage(); use != nil && !command.WroteNothing {
				use.wrote = true
			}
		}
		if fate = c.reach(command, workload.Executed); command.won {
			fate = fate.Add(c.reach(command, workload.Won))
		}
	}
	fate = fate.Add(c.conditions())
	if command != nil && (c.ended || command.won && (command.delayed || fate.Delay > 0 || fate.Dropped) || command.refusedMidway()) {
		c.recordUnsure(command)
	}
	c.cross(ToClient, parcel{command: command, value: value}, fate, c.transport.Arrival(ToClient))
}

// checkAccess ends the run if the node itself will not serve the lock, as when the
// user lacks a permission. What the lock does then says nothing about the lock.
func (c *Conn) checkAccess(command *Command, reply []byte) {
	link := c.server.link
	if reason := Refusal(link.setup, c.node, command.Name, reply); reason != "" {
		link.world.Abort(reason)
	}
}

// Refusal words a reply by which a node refuses to serve its client at all, or
// returns "" for any other reply. A strategy may try the commands of NeedsOneOf in vain, and
// any may try WAITAOF, as Redisson does to find out whether the server has it.
func Refusal(setup *run.Setup, node workload.NodeID, command string, reply []byte) string {
	if !refusal.Of(reply) || setup.TopologyAt(node) != strategies.Standalone && refusal.Redirects(reply) ||
		(command == "waitaof" || slices.Contains(setup.Strategy.NeedsOneOf, strings.ToUpper(command))) && bytes.Contains(reply, []byte("unknown command")) {
		return ""
	}
	text, _, _ := bytes.Cut(reply[1:], []byte("\r"))
	return "the Redis server of " + node.String() + " refused " + strings.ToUpper(command) + ": " + words.Clip(string(text), 200)
}
