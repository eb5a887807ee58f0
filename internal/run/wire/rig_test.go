package wire_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/fixture/rig"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// socket is a connection from s1 to n1 on which traffic takes a millisecond each way.
// Its node answers a command with its last argument, and a key is created by "set".
type socket struct {
	*rig.Rig
	conn *wire.Conn
	// ran and got list what reached the node and the client: "3ms get k", "4ms +k".
	ran, got []string
	// answers replaces the node's answer to a command.
	answers map[string][]string
}

func open(r *rig.Rig) *socket { return openTo(r, 1) }

func openTo(r *rig.Rig, node workload.NodeID) *socket {
	s := &socket{Rig: r}
	s.conn = r.Link.Server(1).Open(node, s)
	return s
}

// waiting returns a socket of a server whose one worker has just called acquire.
func waiting(t *testing.T, faults string) *socket {
	r := rig.New(t, 1, "{servers: 1, workers: 1, faults: ["+faults+"]}")
	r.Wait("s1.w1")
	return open(r)
}

// send writes commands as one pipeline.
func (s *socket) send(commands ...string) {
	var stream []byte
	for _, command := range commands {
		stream = wire.AppendCommand(stream, strings.Fields(command)...)
	}
	if err := s.conn.Write(stream); err != nil {
		panic(err)
	}
	s.conn.Flush()
}

func (s *socket) close() {
	s.conn.Close()
	s.conn.Flush()
}

func (s *socket) Arrival(wire.Direction) time.Duration { return s.Now() + time.Millisecond }

func (s *socket) At(_ wire.Direction, t time.Duration, do func()) { s.After(t-s.Now(), do) }

func (s *socket) ToNode(c *wire.Command) {
	s.ran = append(s.ran, fmt.Sprint(s.Now(), " ", strings.Join(c.Args, " ")))
	if c.Name == "set" {
		c.Win()
	}
	answers, special := s.answers[c.Name]
	if !special {
		answers = []string{"+" + c.Args[len(c.Args)-1] + "\r\n"}
	}
	for _, answer := range answers {
		s.conn.Receive([]byte(answer))
	}
}

func (s *socket) ToClient(value []byte, _ int) {
	s.got = append(s.got, fmt.Sprint(s.Now(), " ", strings.Fields(string(value))[0]))
}

func (s *socket) CloseNode()   {}
func (s *socket) CloseClient() { s.got = append(s.got, fmt.Sprint(s.Now(), " closed")) }

// expect lets a minute pass, and compares what has arrived at each end.
func (s *socket) expect(t *testing.T, ran, got string) {
	t.Helper()
	s.Advance(time.Minute)
	if ends := []string{strings.Join(s.ran, ", "), strings.Join(s.got, ", ")}; !slices.Equal(ends, []string{ran, got}) {
		t.Errorf("the node ran %q and the client got %q\nwant %q and %q", ends[0], ends[1], ran, got)
	}
}
