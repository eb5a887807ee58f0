package proxy

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/workload"
)

func TestReadReplyTakesExactlyOneValue(t *testing.T) {
	for _, reply := range []string{
		"+OK\r\n", "-ERR 3\r\n", ":12\r\n", "$-1\r\n", "*-1\r\n", "*0\r\n", "$0\r\n\r\n", "$4\r\n\r\n\r\n\r\n", "_\r\n", ",1.5\r\n",
		"*2\r\n*1\r\n:1\r\n$1\r\na\r\n", "%1\r\n+k\r\n~1\r\n#t\r\n", ">2\r\n+a\r\n+b\r\n", "|1\r\n+k\r\n+v\r\n:1\r\n", "=5\r\ntxt:a\r\n",
	} {
		got, err := readReply(bufio.NewReader(strings.NewReader(reply + "+next\r\n")))
		if string(got) != reply || err != nil {
			t.Errorf("read %q, %v; want %q", got, err, reply)
		}
		if _, err := readReply(bufio.NewReader(strings.NewReader(reply[:len(reply)-1]))); err == nil {
			t.Errorf("%q was whole without its last byte", reply)
		}
	}
}

// tagged applies each flight's own tag on the way out, and hands over the answered flights.
type tagged chan *Flight

func (tagged) Depart(f *Flight) Passage {
	f.WatchKey = f.Point.Item
	return Passage{Effect: f.Effect}
}

func (r tagged) Return(f *Flight) Passage {
	r <- f
	return Passage{}
}

func (tagged) Arrive(*Flight) time.Duration { return 0 }

type client struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

func start(t *testing.T) (dial func() client, answered tagged) {
	supply, err := node.Own(t.Context(), livetest.Program(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(supply.Close)
	n, err := supply.Node(t.Context(), node.NoReplica)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Release(t.Context(), node.Keys{}) })
	answered = make(tagged, 100)
	p, err := Start(1, n, answered)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return func() client {
		conn, err := net.Dial("tcp", p.Addr())
		if err != nil {
			t.Fatal(err)
		}
		return client{conn, t, bufio.NewReader(conn)}
	}, answered
}

func (c client) send(tag Tag, commands string) {
	if _, err := c.Write(append(tag.Append(nil), commands...)); err != nil {
		c.t.Fatal(err)
	}
}

func (c client) expect(want string) {
	c.t.Helper()
	if got, err := readReply(c.replies); string(got) != want {
		c.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestOnlyACommandThatCreatesAKeyWins(t *testing.T) {
	dial, answered := start(t)
	c := dial()
	point := fault.Point{Place: fault.Place{Step: workload.Acquire, Command: 2}, Worker: workload.WorkerID{Server: 3, Number: 4}, Request: 5, Item: "k", Node: 1}
	for _, step := range []struct {
		command, reply string
		won            bool
	}{{"setnx k v", ":1", true}, {"setnx k v", ":0", false}, {"set k w", "+OK", false}, {"del k", ":1", false}, {"hincrby k f 1", ":1", true}} {
		c.send(Tag{Point: point}, step.command+"\r\n")
		c.expect(step.reply + "\r\n")
		if f := <-answered; f.Won != step.won || !cmp.Equal(f.Point, point) {
			t.Errorf("%s: won %v at %+v; want %v at %+v", step.command, f.Won, f.Point, step.won, point)
		}
	}
}

func TestADelayedCommandLandsAfterItsClientHasGone(t *testing.T) {
	dial, _ := start(t)
	const delay = 50 * time.Millisecond
	sender, sent := dial(), proc.Now()
	sender.send(Tag{Effect: fault.Effect{Delay: delay}}, "rpush list late\r\n")
	_ = sender.Close()
	watcher := dial()
	watcher.send(Tag{}, "blpop list 0\r\n")
	watcher.expect("*2\r\n$4\r\nlist\r\n$4\r\nlate\r\n")
	if took := proc.Now() - sent; took < delay {
		t.Errorf("it landed after %v, want at least %v", took, delay)
	}
}

func TestARefusedCommandNeverRuns(t *testing.T) {
	dial, _ := start(t)
	c := dial()
	c.send(Tag{Effect: fault.Effect{Lost: workload.Refusing}}, "set k v\r\n")
	if _, err := c.replies.ReadByte(); !errors.Is(err, io.EOF) {
		t.Fatalf("the connection gave %v, want its end", err)
	}
	c = dial()
	c.send(Tag{}, "exists k\r\n")
	c.expect(":0\r\n")
}
