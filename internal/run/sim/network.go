package sim

import (
	"slices"
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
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
	// replyDue is when the reply will arrive if no fault strikes it.
	replyDue time.Duration
	// first saves an allocation for a single command.
	first [1][]string
}

// attend takes up what the client has done since the scheduler's last step.
func (c *conn) attend() {
	c.stirred = false
	if len(c.unsent) > 0 {
		f := &flight{conn: c}
		f.commands = c.takeCommands(f.first[:0])
		if c.call != nil {
			if f.point = c.call.Point(workload.Send); c.call.Request != nil {
				f.worker = c.call.Request.Worker.Name
			}
		}
		if len(f.commands) > 0 && c.server.running(c.server.world.now) {
			f.send()
		} else if len(f.commands) > 0 {
			c.afterPause(f.send)
		}
	}
	if c.closed {
		delete(c.server.conns, c)
		c.endSession()
	}
	c.watchDeadline()
}

// takeCommands parses the whole commands in unsent, and leaves the rest.
func (c *conn) takeCommands(commands [][]string) [][]string {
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

// afterPause does what the client began during a pause once the pause is over.
// A frozen process would not have begun it until then, so its deadline moves too.
func (c *conn) afterPause(do func()) {
	w := c.server.world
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
		f.conn.afterPause(func() { f.leave(effect) })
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
		c.session = w.nodes[c.tap.Node].Open(c.push)
	}
	f.session = c.session
	at, ok := c.cross(effect, w.now+w.transit(), &c.lastToNode)
	if !ok {
		return
	}
	f.replyDue = at + w.transit()
	w.serial++
	if execute := (step{at: at, serial: w.serial, do: f.execute, random: true}); w.watchesWire {
		w.agenda.push(execute) // A fault there may have to wake someone at once.
	} else {
		w.lazy.push(execute)
	}
	w.agenda.push(step{at: f.replyDue, serial: w.serial, owner: c.server, do: c.deliver, random: true})
}

// cross returns when traffic that enters the link now will arrive, if it does.
// due is when it would with no fault.
func (c *conn) cross(effect fault.Effect, due time.Duration, last *time.Duration) (time.Duration, bool) {
	if c.severed {
		return 0, false
	}
	switch effect = effect.Add(c.server.world.director.Plan.Link(c.server.id, c.tap.Node)); effect.Lost {
	case workload.Refusing:
		c.sendReset()
	case workload.Silent:
		c.severed = true
	}
	*last = max(*last, due+effect.Delay)
	return *last, !c.severed
}

func (f *flight) execute() {
	c, w := f.conn, f.conn.server.world
	if f.session.Ended() {
		return
	}
	var reply []byte
	w.replyDue = f.replyDue
	for _, command := range f.commands {
		reply = f.session.Do(reply, command)
	}
	won := w.collect(c.tap.Node, f.worker)
	effect := f.reach(workload.Executed)
	if won {
		effect = effect.Add(f.reach(workload.Won))
	}
	if len(reply) > 0 {
		c.toClient(reply, effect, f.replyDue)
	}
}

// packet is a reply on its way to the client.
type packet struct {
	at    time.Duration
	bytes []byte
}

// toClient sends a reply for whose due time a delivery is already on the agenda.
func (c *conn) toClient(reply []byte, effect fault.Effect, due time.Duration) {
	if at, ok := c.cross(effect, due, &c.lastToClient); ok {
		if c.incoming = append(c.incoming, packet{at, reply}); at != due {
			c.server.world.schedule(at, c.server, c.deliver)
		}
	}
}

// push sends what no command has just asked for. It arrives no sooner than the
// reply to the command that caused it, by when even a lazy command has run.
func (c *conn) push(reply []byte) {
	w := c.server.world
	due := max(w.now+w.transit(), w.replyDue)
	w.schedule(due, c.server, c.deliver)
	c.toClient(reply, fault.Effect{}, due)
}

// deliverArrived hands the client the replies that have reached its server.
func (c *conn) deliverArrived() {
	for c.replyWaiting() {
		c.unread = append(c.unread, c.incoming[0].bytes...)
		c.incoming = slices.Delete(c.incoming, 0, 1)
		c.rouse()
	}
}

func (c *conn) replyWaiting() bool {
	return len(c.incoming) > 0 && c.incoming[0].at <= c.server.world.now
}

func (c *conn) sendReset() {
	w := c.server.world
	c.severed = true
	w.schedule(max(c.lastToClient, w.now+w.transit()), c.server, func() {
		c.reset = true
		c.rouse()
	})
}

// endSession ends the session, once any command that is still on its way has run.
func (c *conn) endSession() {
	if w := c.server.world; c.session != nil {
		w.schedule(max(w.now, c.lastToNode), nil, c.session.Close)
	}
}
