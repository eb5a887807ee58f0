package sim

import (
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fault"
	"github.com/lockbench/lockbench/internal/simredis"
	"github.com/lockbench/lockbench/workload"
)

// flight is one round trip: a command, or a pipeline of them.
type flight struct {
	conn     *conn
	commands [][]string
	session  *simredis.Session
	// point has no step for traffic that belongs to no call, such as a subscription.
	point  fault.Point
	worker string
}

// attend takes up what the client has done since the scheduler's last step.
func (c *conn) attend() {
	c.stirred = false
	if commands := c.takeCommands(); commands != nil {
		f := &flight{conn: c, commands: commands}
		if c.call != nil {
			if f.point = c.call.Point(workload.Send); c.call.Request != nil {
				f.worker = c.call.Request.Worker.Name
			}
		}
		c.whenRunning(f.send)
	}
	if c.closed {
		c.hangUp()
	}
	c.watchDeadline()
}

// takeCommands parses the whole commands in unsent, and leaves the rest.
func (c *conn) takeCommands() (commands [][]string) {
	w, rest := c.server.world, c.unsent
	for len(rest) > 0 {
		complete, args, _, after, err := redcon.ReadNextCommand(rest, w.args[:0])
		if err != nil || !complete {
			break
		}
		// The arguments share one allocation.
		text, command := string(rest[:len(rest)-len(after)]), make([]string, len(args))
		for i, arg := range args {
			start := cap(rest) - cap(arg)
			command[i] = text[start : start+len(arg)]
		}
		commands, w.args, rest = append(commands, command), args, after
	}
	c.unsent = c.unsent[:copy(c.unsent, rest)]
	return commands
}

// whenRunning does what the client began during a pause once the pause is over.
// A frozen process would not have begun it until then, so its deadline moves too.
func (c *conn) whenRunning(do func()) {
	w := c.server.world
	if c.server.running(w.now) {
		do()
		return
	}
	deadline, began := c.deadline, w.now
	c.deadline = 0
	w.schedule(w.now, c.server, func() {
		if deadline != 0 {
			c.deadline = deadline + w.now - began
		}
		do()
		c.watchDeadline()
	})
}

func (f *flight) reach(phase workload.Phase) fault.Effect {
	w := f.conn.server.world
	if !w.watchesWire || f.point.Step == "" {
		return fault.Effect{}
	}
	f.point.Phase = phase
	return w.director.Plan.Reach(f.point)
}

func (f *flight) send() {
	if effect := f.reach(workload.Send); f.conn.server.running(f.conn.server.world.now) {
		f.leave(effect)
	} else {
		f.conn.whenRunning(func() { f.leave(effect) })
	}
}

func (f *flight) leave(effect fault.Effect) {
	c, w := f.conn, f.conn.server.world
	w.record(history.Event{
		Type: history.Invoke, Op: history.Command, Worker: f.worker, Key: f.point.Item,
		Detail: w.detail(f.commands[0][0], c.tap.Node, f.point.Step),
	})
	// go-redis would have noticed that an idle connection had closed, and redialled.
	if c.session == nil || c.session.Ended() && !c.severed {
		c.session = w.nodes[c.tap.Node].Open(func(reply []byte) { c.toClient(reply, fault.Effect{}) })
	}
	f.session = c.session
	if at, ok := c.cross(effect, &c.lastToNode); ok {
		w.schedule(at, nil, f.execute)
	}
}

// cross returns when traffic that enters the link now will arrive, if it does.
func (c *conn) cross(effect fault.Effect, last *time.Duration) (time.Duration, bool) {
	w := c.server.world
	if c.severed {
		return 0, false
	}
	switch effect = effect.Add(w.director.Plan.Link(c.server.id, c.tap.Node)); effect.Lost {
	case workload.Refusing:
		c.sendReset()
	case workload.Silent:
		c.severed = true
	}
	*last = max(*last, w.now+w.transit()+effect.Delay)
	return *last, !c.severed
}

func (f *flight) execute() {
	c, w := f.conn, f.conn.server.world
	if f.session.Ended() {
		return
	}
	var reply []byte
	for _, command := range f.commands {
		reply = f.session.Do(reply, command)
	}
	won := w.collect(c.tap.Node, f.worker)
	effect := f.reach(workload.Executed)
	if won {
		effect = effect.Add(f.reach(workload.Won))
	}
	if len(reply) > 0 {
		c.toClient(reply, effect)
	}
}

func (c *conn) toClient(reply []byte, effect fault.Effect) {
	if at, ok := c.cross(effect, &c.lastToClient); ok {
		c.incoming++
		c.server.world.schedule(at, c.server, func() {
			c.incoming--
			c.unread = append(c.unread, reply...)
			c.rouse()
		})
	}
}

// replyWaiting reports that a reply has reached the server but not yet the reader.
func (c *conn) replyWaiting() bool { return c.incoming > 0 && c.lastToClient <= c.server.world.now }

func (c *conn) sendReset() {
	w := c.server.world
	c.severed = true
	w.schedule(max(c.lastToClient, w.now+w.transit()), c.server, func() {
		c.reset = true
		c.rouse()
	})
}

// hangUp ends the session, once any command that is still on its way has run.
func (c *conn) hangUp() {
	w := c.server.world
	delete(c.server.conns, c)
	if c.session != nil {
		w.schedule(max(w.now, c.lastToNode), nil, c.session.Close)
	}
}
