package simredis

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// Session is one client's connection to a node.
type Session struct {
	node    *Node
	process *process
	id      int64
	push    func(values []byte)
	// While holding is set, messages for the client collect in held, to follow the reply.
	holding bool
	held    []byte
	closed  bool
	quit    bool
	// demoted says that its server has become the replica. logged is the length of the log after its last write.
	demoted bool
	logged  int
	// call saves an allocation for each command.
	call call

	resp3                     bool
	name, libName, libVersion string

	transaction   transaction
	subscriptions []subscription
	tracking      tracking
	// wait is the blocking command that the session is in, and backlog is what it has sent since.
	wait    *wait
	backlog [][]string
}

// Open starts a session. push gets, as whole RESP values, all that the node sends
// outside the session's own calls of Do: messages, invalidations, and the replies
// to a command that blocked and to those behind it. push must not call the node.
func (n *Node) Open(push func(values []byte)) *Session {
	n.lastID++
	s := &Session{node: n, process: n.process, id: n.lastID, push: push}
	n.sessions[s.id] = s
	return s
}

// Ended reports that the node has closed the connection: a restart or a failover
// has ended the session, or it has answered QUIT.
func (s *Session) Ended() bool { return s.quit || s.process != s.node.process }

// Close tells the node that the client has gone.
func (s *Session) Close() {
	if !s.closed && s.process == s.node.process {
		s.reset()
		s.closed, s.wait, s.backlog = true, nil, nil
		s.node.blocked = without(s.node.blocked, s)
		delete(s.node.sessions, s.id)
	}
}

// Do runs a command, and appends to out all that the session receives meanwhile, in
// order: the reply, and any message or invalidation. It keeps args.
//
// A command that blocks has no reply yet, nor have those that follow it. Their
// replies go to push.
func (s *Session) Do(out []byte, args []string) []byte {
	if s.closed || s.Ended() {
		return out
	} else if s.wait != nil {
		s.backlog = append(s.backlog, args)
		return out
	}
	s.holding = true
	s.node.Tick()
	out = s.run(s.release(out), args)
	s.node.settle()
	s.holding = false
	return s.release(out)
}

// run appends a command's reply, and the invalidations that it causes for its own session.
func (s *Session) run(out []byte, args []string) []byte {
	n, c := s.node, &s.call
	*c = call{Node: n, Writer: resp.Writer{Out: out, RESP3: s.resp3}, session: s}
	n.current = s
	cmd, err := lookUp(args)
	switch {
	case err != nil:
		c.reject(args[0], err)
	case !s.resp3 && s.subscribed() && cmd.flags&whileSubscribed == 0:
		c.Error("ERR Can't execute '" + fullName(args) + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	case s.demoted && cmd.flags&writes != 0:
		c.reject(args[0], errReadOnly)
	case s.transaction.open && cmd.flags&immediate == 0:
		c.enqueue(cmd, args)
	default:
		c.execute(cmd, args)
	}
	n.current = nil
	s.endTrackedCommand(args)
	out, c.Out = c.Out, nil
	return out
}

// fullName is a command's name as Redis writes it, as in client|id.
func fullName(args []string) string {
	if commands[args[0]].run == nil {
		return strings.ToLower(args[0] + "|" + args[1])
	}
	return strings.ToLower(args[0])
}

// settle does what Redis does between two commands.
func (n *Node) settle() {
	for n.serveBlocked(); len(n.unblocked) > 0; n.serveBlocked() {
		if s := n.unblocked[0]; s.wait != nil || len(s.backlog) == 0 {
			n.unblocked = n.unblocked[1:]
		} else {
			args := s.backlog[0]
			s.backlog = s.backlog[1:]
			s.runLate(args)
		}
	}
	n.broadcast()
	n.setAlarm()
}

// runLate runs a command whose call of Do has already returned.
func (s *Session) runLate(args []string) {
	wasHolding, earlier := s.holding, s.release(nil)
	s.holding = true
	out := s.release(s.run(earlier, args))
	s.holding = wasHolding
	s.send(out)
}

func (s *Session) send(values []byte) {
	if s.holding {
		s.held = append(s.held, values...)
	} else if len(values) > 0 {
		s.push(values)
	}
}

func (s *Session) release(out []byte) []byte {
	out = append(out, s.held...)
	s.held = s.held[:0]
	return out
}

// writer starts a message in the session's protocol.
func (s *Session) writer() resp.Writer { return resp.Writer{RESP3: s.resp3} }

// reset returns the connection to the state of a new one.
func (s *Session) reset() {
	s.endTransaction()
	s.stopTracking()
	s.node.subscribers = without(s.node.subscribers, s)
	s.subscriptions, s.resp3, s.name = nil, false, ""
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// including appends item, unless the list has it.
func including[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
