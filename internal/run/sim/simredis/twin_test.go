package simredis

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/redcon"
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

func (c *manualClock) advance(d time.Duration) {
	c.now += d
	c.alarms = slices.DeleteFunc(c.alarms, func(a alarm) bool {
		if a.at <= c.now {
			a.do()
		}
		return a.at <= c.now
	})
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
	start   time.Time
}

type twinClient struct {
	session *Session
	conn    net.Conn
	// simulated and real are what has been received and not yet compared.
	simulated, real []byte
}

func compare(t *testing.T, server realServer, steps []step) {
	server.empty(t)
	w := &twin{t: t, real: server, clients: map[int]*twinClient{}, start: time.Now()}
	w.node = NewNode(&w.clock)
	for _, s := range steps {
		w.do(s)
	}
	for id := range w.clients {
		w.do(step{client: id})
	}
	if w.node.Unsupported != "" {
		t.Errorf("the simulator lacks %s", w.node.Unsupported)
	}
}

func (w *twin) do(s step) {
	c := w.clients[s.client]
	if c == nil {
		c = &twinClient{conn: w.real.dial(w.t)}
		c.session = w.node.Open(func(reply []byte) { c.simulated = append(c.simulated, reply...) })
		w.clients[s.client] = c
	}
	switch {
	case s.args == nil:
		// Whatever only the real server sent comes before this answer.
		c.simulated = redcon.AppendOK(c.simulated)
		c.send([]string{"QUIT"})
		c.session.Close()
		defer delete(w.clients, s.client)
	case s.args[0] == "sleep":
		d, _ := time.ParseDuration(s.args[1])
		time.Sleep(d)
		w.clock.advance(d)
	default:
		reply := c.session.Do(nil, slices.Clone(s.args))
		c.simulated = append(c.simulated, reply...)
		if c.send(s.args); len(reply) == 0 && c.session.popping != nil && s.args[len(s.args)-1] == "0" {
			w.real.awaitBlocked(w.t, len(w.node.blocked))
		}
	}
	for id, c := range w.clients {
		for len(c.simulated) > 0 {
			n, simulated := redcon.ReadNextRESP(c.simulated)
			c.simulated = c.simulated[n:]
			if actual := c.receive(w.t, s); !w.same(s.args, simulated, actual) {
				w.t.Errorf("after %.120q, client %d got\nsimulated: %.200q\n     real: %.200q", s.args, id, simulated.Raw, actual.Raw)
			}
		}
	}
}

func (c *twinClient) send(args []string) {
	_, _ = c.conn.Write(appendStrings(redcon.AppendArray(nil, len(args)), args...))
}

func (c *twinClient) receive(t *testing.T, after step) redcon.RESP {
	_ = c.conn.SetReadDeadline(time.Now().Add(time.Minute))
	for {
		if n, reply := redcon.ReadNextRESP(c.real); n > 0 {
			c.real = c.real[n:]
			return reply
		}
		buffer := make([]byte, 4096)
		n, err := c.conn.Read(buffer)
		if err != nil {
			t.Fatalf("after %.120q, only the simulator answered: %v", after.args, err)
		}
		c.real = append(c.real, buffer[:n]...)
	}
}

// same allows two differences. The real server's TTLs are shorter by the time that
// the test has taken. The words after the code of a script's error name a place
// in Lua, and vary between servers.
func (w *twin) same(args []string, simulated, actual redcon.RESP) bool {
	if string(simulated.Raw) == string(actual.Raw) {
		return true
	} else if simulated.Type != actual.Type || args == nil {
		return false
	}
	command := strings.ToUpper(args[0])
	script := strings.HasPrefix(command, "EVAL") || command == "SCRIPT"
	if actual.Type == redcon.Error {
		return script && strings.Fields(simulated.String())[0] == strings.Fields(actual.String())[0]
	}
	ms, err := strconv.ParseInt(simulated.String(), 10, 64)
	elapsed := (time.Since(w.start) - w.clock.now).Milliseconds() + 1
	switch {
	case err != nil || actual.Type != redcon.Integer || actual.Int() > ms || actual.Int() < 0:
		return false
	case command == "TTL":
		// Each case leaves a TTL at least 400 ms above the point where it rounds down.
		return ms-actual.Int() <= (elapsed+600)/1000
	}
	return (command == "PTTL" || script && ms == longTTL.Milliseconds()) && ms-actual.Int() <= elapsed
}
