package simredis

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// manualClock moves only when a test moves it.
type manualClock struct {
	now    time.Duration
	alarms []alarm
}

type alarm struct {
	at time.Duration
	do func()
}

func (c *manualClock) Now() time.Duration { return c.now }

func (c *manualClock) After(d time.Duration, do func()) {
	c.alarms = append(c.alarms, alarm{c.now + d, do})
}

// advance rings each alarm at its own time.
func (c *manualClock) advance(d time.Duration) {
	end := c.now + d
	for {
		slices.SortStableFunc(c.alarms, func(a, b alarm) int { return cmp.Compare(a.at, b.at) })
		if len(c.alarms) == 0 || c.alarms[0].at > end {
			break
		}
		next := c.alarms[0]
		c.now, c.alarms = next.at, c.alarms[1:]
		next.do()
	}
	c.now = end
}

// step is a command from one of several clients. With no args, the client hangs up.
type step struct {
	client int
	args   []string
}

// twin sends each command to a simulated node and to a real server, and compares
// all that every client receives.
type twin struct {
	t       *testing.T
	real    realServer
	clock   manualClock
	node    *Node
	clients map[int]*twinClient
	// began is the simulated clock's reading at the time start.
	start time.Time
	began time.Duration
}

type twinClient struct {
	session *Session
	conn    net.Conn
	realID  string
	// wait is the last blocking command that the real server is known to have read.
	wait *wait
	// simulated and real are what has been received and not yet compared.
	simulated, real []byte
}

var shown = flag.Int("shown", 5, "how many steps to show before a difference from a real server")

// compare stops at the first difference, since all that follows may be its effect.
func compare(t *testing.T, server realServer, steps []step) {
	t.Helper()
	server.empty(t)
	w := &twin{t: t, real: server, clients: map[int]*twinClient{}, start: time.Now()}
	w.began = w.start.Sub(time.UnixMilli(epoch))
	w.clock.now = w.began
	w.node = NewNode(&w.clock)
	defer func() {
		for _, c := range w.clients {
			c.conn.Close()
		}
	}()
	for i := 0; i < len(steps) || len(w.clients) > 0; i++ {
		if i == len(steps) {
			steps = append(steps[:i:i], step{client: slices.Min(slices.Collect(maps.Keys(w.clients)))})
		}
		if difference := w.do(steps[i]); difference != "" {
			var recent strings.Builder
			for _, s := range steps[max(i-*shown+1, 0) : i+1] {
				fmt.Fprintf(&recent, "%d> %.1000q\n", s.client+1, s.args)
			}
			t.Errorf("after\n%s%s", &recent, difference)
			return
		}
	}
}

func (w *twin) client(number int) *twinClient {
	if w.clients[number] == nil {
		c := &twinClient{conn: w.real.dial(w.t)}
		c.session = w.node.Open(func(values []byte) { c.simulated = append(c.simulated, values...) })
		c.send("CLIENT", "ID")
		id, _ := c.receive()
		c.realID, w.clients[number] = string(id.Text), c
	}
	return w.clients[number]
}

func (w *twin) do(s step) (difference string) {
	c := w.client(s.client)
	switch {
	case s.args == nil && c.session.wait != nil:
		c.session.Close()
		c.conn.Close()
		delete(w.clients, s.client)
		w.real.awaitBlocked(w.t, len(w.node.blocked))
	case s.args == nil:
		// Whatever only the real server sent comes before the answer to this.
		return w.do(step{s.client, []string{"QUIT"}})
	case s.args[0] == "sleep":
		d, _ := time.ParseDuration(s.args[1])
		time.Sleep(d)
		w.clock.advance(d)
	default:
		simulated, actual := slices.Clone(s.args), slices.Clone(s.args)
		for i, arg := range s.args {
			if number, ok := strings.CutPrefix(arg, "@client"); ok {
				other := w.client(int(number[0] - '1'))
				simulated[i], actual[i] = strconv.FormatInt(other.session.id, 10), other.realID
			}
		}
		reply := c.session.Do(nil, simulated)
		c.simulated = append(c.simulated, reply...)
		c.send(actual...)
	}
	if w.node.Unsupported != "" {
		return "the simulator lacks " + w.node.Unsupported
	}
	for number, c := range w.clients {
		if difference := w.drain(c, s.args); difference != "" {
			return fmt.Sprintf("client %d got\n%s", number+1, difference)
		}
		if blocked := c.session.wait; blocked != c.wait && blocked != nil && len(blocked.args) > 0 && blocked.args[len(blocked.args)-1] == "0" {
			c.wait = blocked
			w.real.awaitBlocked(w.t, len(w.node.blocked))
		}
		if c.session.Ended() {
			c.conn.Close()
			delete(w.clients, number)
		}
	}
	return ""
}

func (w *twin) drain(c *twinClient, args []string) (difference string) {
	for len(c.simulated) > 0 {
		simulated, rest, whole := resp.Read(c.simulated)
		if !whole {
			return fmt.Sprintf("part of a value: %q", c.simulated)
		}
		c.simulated = rest
		if actual, err := c.receive(); err != nil {
			return fmt.Sprintf("simulated: %s\n     real: %v", show(simulated), err)
		} else if !w.allowanceFor(args).same(simulated, actual) {
			return fmt.Sprintf("simulated: %s\n     real: %s", show(simulated), show(actual))
		}
	}
	return ""
}

func (c *twinClient) send(args ...string) {
	var w resp.Writer
	w.Strings(args...)
	_, _ = c.conn.Write(w.Out)
}

func (c *twinClient) receive() (resp.Value, error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	for {
		if value, rest, whole := resp.Read(c.real); whole {
			c.real = rest
			return value, nil
		}
		var buffer [4096]byte
		n, err := c.conn.Read(buffer[:])
		if err != nil {
			return resp.Value{}, err
		}
		c.real = append(c.real, buffer[:n]...)
	}
}

func show(v resp.Value) string {
	if v.Null {
		return string(v.Kind) + "null"
	} else if v.Items == nil {
		return fmt.Sprintf("%c%.300q", v.Kind, v.Text)
	}
	var items []string
	for _, item := range v.Items {
		items = append(items, show(item))
	}
	return fmt.Sprintf("%c%v", v.Kind, items)
}
