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
	"github.com/lockbench/lockbench/workload"
)

// listen starts a loopback listener that leads from one process to one node through
// the link, and returns its address. It does not log in to the node: its clients do.
func (r *runner) listen(server *wire.Server, id workload.NodeID) (string, error) {
	listener, err := node.Listen()
	if err != nil {
		return "", err
	}
	context.AfterFunc(r.ctx, func() { _ = listener.Close() })
	r.tasks.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			r.tasks.Go(func() { r.relay(client, server, id) })
		}
	})
	return listener.Addr().String(), nil
}

// socketPair is a client's connection together with its connection to the node. It
// is the wire.Transport of the two. The run's turns guard its fields.
type socketPair struct {
	runner           *runner
	link             *wire.Conn
	toNode, toClient *queue.Queue[[]byte]

	// watched holds the commands that were sent between two counts of their keys.
	// replies holds what has come of the first one's three replies, and pushes what has come after its own.
	watched         []*wire.Command
	replies, pushes [][]byte
	// previous is the name of the last command.
	previous            string
	inMulti, subscribed bool
}

// maxValue is a little over Redis's own limit on a string.
const maxValue = 513 << 20

func (r *runner) relay(client net.Conn, server *wire.Server, id workload.NodeID) {
	upstream, err := r.nodes[id].Dial(r.ctx)
	if err != nil {
		_ = client.Close()
		return
	}
	s := &socketPair{runner: r, toNode: queue.New[[]byte](), toClient: queue.New[[]byte]()}
	context.AfterFunc(r.ctx, func() {
		s.CloseNode()
		s.CloseClient()
		_, _ = client.Close(), upstream.Close()
	})
	if r.turn(func() { s.link = server.Open(id, s) }); s.link == nil {
		return
	}
	r.tasks.Go(func() { forward(s.toNode, upstream) })
	r.tasks.Go(func() { forward(s.toClient, client) })
	r.tasks.Go(func() {
		values := bufio.NewScanner(upstream)
		values.Buffer(nil, maxValue)
		for values.Split(wire.SplitValues); values.Scan(); {
			r.turn(func() { s.receive(slices.Clone(values.Bytes())) })
		}
		r.turn(s.link.NodeClosed)
	})
	for buffer := make([]byte, 16<<10); err == nil; {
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

// forward writes a queue to a socket, and closes the socket when the queue is closed.
func forward(traffic *queue.Queue[[]byte], to net.Conn) {
	defer to.Close()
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
	data, keys := wire.AppendCommand(nil, command.Args...), command.Keys()
	// CLIENT CACHING applies to the very next command.
	canCount := !s.inMulti && !s.subscribed && s.previous != "client" && len(keys) > 0
	if canCount && command.Step() == workload.Acquire && s.runner.faulty {
		count := wire.AppendCommand(nil, append([]string{"exists"}, keys...)...)
		data, s.watched = slices.Concat(count, data, count), append(s.watched, command)
	}
	s.previous = command.Name
	s.inMulti = command.Name == "multi" || s.inMulti && command.Name != "exec" && command.Name != "discard"
	s.subscribed = s.subscribed || strings.HasSuffix(command.Name, "subscribe")
	s.toNode.Put(data)
}

// receive passes a value from the node to the link, but for the counts that ToNode asked for.
func (s *socketPair) receive(value []byte) {
	switch command := s.link.Answers(value); {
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

// ToClient implements wire.Transport.
func (s *socketPair) ToClient(value []byte, _ int) { s.toClient.Put(value) }

// CloseNode implements wire.Transport.
func (s *socketPair) CloseNode() { s.toNode.Close() }

// CloseClient implements wire.Transport.
func (s *socketPair) CloseClient() { s.toClient.Close() }
