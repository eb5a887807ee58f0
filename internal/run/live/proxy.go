package live

import (
	"bufio"
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/internal/run/wire/announce"
	"github.com/lockbench/lockbench/workload"
)

// target is a server of a node. addr is the address that it announces, or "" for
// whichever server now stands behind a node of one address.
type target struct {
	node workload.NodeID
	addr string
}

// entrance returns a loopback address that leads from the seat to a target through the
// link. It does not log in to the node: its clients do. It is called in a turn.
func (s *seat) entrance(to target) (string, error) {
	if addr, known := s.entrances[to]; known {
		return addr, nil
	}
	listener, err := node.Listen()
	if err != nil {
		return "", err
	}
	r := s.runner
	context.AfterFunc(r.sockets, func() { _ = listener.Close() })
	r.tasks.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			r.tasks.Go(func() { r.relay(client, s, to) })
		}
	})
	s.entrances[to] = listener.Addr().String()
	return s.entrances[to], nil
}

func (r *runner) dial(to target) (net.Conn, error) {
	if d := r.deployments[int(to.node)]; d != nil {
		return d.Dial(r.sockets, to.addr)
	} else if n := r.nodes[int(to.node)]; n != nil {
		return n.Dial(r.sockets)
	}
	return r.database.Dial(r.sockets)
}

// socketPair is a client's connection together with its connection to the node. It
// is the wire.Transport of the two. The run's turns guard its fields.
type socketPair struct {
	runner           *runner
	from             *seat
	to               target
	link             *wire.Conn
	toNode, toClient *queue.Queue[[]byte]

	// watched holds the commands that were sent between two counts of their keys.
	// replies holds what has come of the first one's three replies, and pushes what has come after its own.
	watched         []*wire.Command
	replies, pushes [][]byte
	// prefixed says that the last command applies to the very next one, so nothing may come between them.
	prefixed, inMulti, subscribed bool
}

// maxValue is a little over Redis's own limit on a string.
const maxValue = 513 << 20

func (r *runner) relay(client net.Conn, from *seat, to target) {
	upstream, err := r.dial(to)
	if err != nil {
		_ = client.Close()
		return
	}
	r.engine.relays.Add(1)
	s := &socketPair{runner: r, from: from, to: to, toNode: queue.New[[]byte](), toClient: queue.New[[]byte]()}
	context.AfterFunc(r.sockets, func() {
		hangUp(client)
		hangUp(upstream)
		s.CloseNode()
		s.CloseClient()
		r.engine.relays.Add(-1)
	})
	down := false
	r.turn(func() {
		if down = r.down[to]; !down {
			s.link = from.link.Open(to.node, s)
		}
	})
	if down {
		hangUp(client)
		hangUp(upstream)
	}
	if s.link == nil {
		return
	}
	split := wire.SplitValues
	if r.setup.IsSQL(to.node) {
		split = wire.SplitSQL
	}
	r.tasks.Go(func() {
		forward(s.toNode, upstream)
		// A command may land after its client has gone. The link must still see what became of it.
		_ = upstream.(interface{ CloseWrite() error }).CloseWrite()
	})
	r.tasks.Go(func() {
		forward(s.toClient, client)
		_ = client.Close()
	})
	r.tasks.Go(func() {
		defer upstream.Close()
		values := bufio.NewScanner(upstream)
		values.Buffer(nil, maxValue)
		for values.Split(split); values.Scan(); {
			r.turn(func() { s.receive(slices.Clone(values.Bytes())) })
		}
		r.turn(s.link.NodeClosed)
	})
	for buffer := make([]byte, 4<<10); err == nil; {
		var n int
		n, err = client.Read(buffer)
		r.turn(func() {
			if s.link.Write(buffer[:n]) != nil {
				s.link.NodeClosed() // So does Redis, when it cannot parse a command.
			} else if err != nil {
				s.link.Close()
			}
			s.link.Flush()
		})
	}
	s.CloseClient()
}

// hangUp resets a connection. A search opens thousands a second, and an orderly close
// would keep each one's port for a minute.
func hangUp(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// forward writes a queue to a socket, until the queue is closed.
func forward(traffic *queue.Queue[[]byte], to net.Conn) {
	for data := range traffic.All() {
		_, _ = to.Write(data) // The reader of the same socket sees any failure.
	}
}

// Arrival implements wire.Transport.
func (s *socketPair) Arrival(wire.Direction) time.Duration {
	if r := s.runner; r.origin != 0 {
		return r.now + r.engine.options.Delay/2
	}
	return 0
}

// At implements wire.Transport.
func (s *socketPair) At(_ wire.Direction, t time.Duration, do func()) {
	r := s.runner
	if t <= r.now {
		do()
		return
	}
	due := r.origin + t
	go func() {
		if proc.SleepUntil(due, r.ctx.Done()) {
			r.turn(do)
		}
	}()
}

// ToNode implements wire.Transport. To tell whether an acquire creates a key, it
// counts the command's keys before and after. Redis runs all that it gets in one read
// before it turns to another client.
func (s *socketPair) ToNode(command *wire.Command) {
	data, keys := command.Bytes(), command.Keys()
	canCount := !s.inMulti && !s.subscribed && !s.prefixed && len(keys) > 0
	if canCount && command.Step() == workload.Acquire && s.runner.faulty {
		count := wire.AppendCommand(nil, append([]string{"exists"}, keys...)...)
		data, s.watched = slices.Concat(count, data, count), append(s.watched, command)
	}
	s.prefixed = command.Name == "asking" || command.IsClient("caching")
	s.inMulti = command.Name == "multi" || s.inMulti && command.Name != "exec" && command.Name != "discard"
	s.subscribed = s.subscribed || strings.HasSuffix(command.Name, "subscribe")
	s.toNode.Put(data)
}

// receive passes a value from the node to the link, but for the counts that ToNode asked for.
func (s *socketPair) receive(value []byte) {
	command := s.link.Answers(value)
	if s.to.addr != "" {
		value = s.reroute(command, value)
	}
	switch {
	case command == nil && len(s.replies) == 2:
		s.pushes = append(s.pushes, value)
	case command == nil || len(s.watched) == 0 || command != s.watched[0]:
		s.link.Receive(value)
	case len(s.replies) < 2:
		s.replies = append(s.replies, value)
	default:
		_, before := redcon.ReadNextRESP(s.replies[0])
		if _, after := redcon.ReadNextRESP(value); after.Int() > before.Int() {
			command.Win()
		}
		values := append(s.replies[1:], s.pushes...)
		s.watched, s.replies, s.pushes = s.watched[1:], nil, nil
		for _, value := range values {
			s.link.Receive(value)
		}
	}
}

// reroute replaces each address that a value announces with one that leads there through the link.
func (s *socketPair) reroute(command *wire.Command, value []byte) []byte {
	route := announce.Route(func(host, port string) (newHost, newPort string) {
		addr, err := s.from.entrance(target{s.to.node, node.OrHostOf(s.to.addr, net.JoinHostPort(host, port))})
		if err != nil {
			s.runner.abort("%v", err)
		}
		newHost, newPort, _ = net.SplitHostPort(addr)
		return newHost, newPort
	})
	if command == nil {
		return route.Event(value)
	}
	return route.Reply(command.Args, value)
}

// ToClient implements wire.Transport.
func (s *socketPair) ToClient(value []byte, _ int) { s.toClient.Put(value) }

// CloseNode implements wire.Transport.
func (s *socketPair) CloseNode() { s.toNode.Close() }

// CloseClient implements wire.Transport.
func (s *socketPair) CloseClient() { s.toClient.Close() }
