package simredis

import (
	"bytes"
	"slices"
	"strings"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/tidwall/redcon"
)

// Session is one client's connection to a node.
type Session struct {
	node *Node
	life int
	peer *server.Peer
	// push sends what no command has just asked for: a message, or a late pop.
	push func(reply []byte)

	// queued is not nil between MULTI and EXEC.
	queued [][]string
	// doomed says that a command was refused since MULTI, so EXEC will be too.
	doomed bool

	subscriptions []subscription
	// popping is the blocking pop that the session waits in, if any.
	popping *[]string
}

// Open starts a session.
func (n *Node) Open(push func(reply []byte)) *Session {
	return &Session{node: n, life: n.life, peer: server.NewPeer(n.writer), push: push}
}

// Ended reports that the node has restarted since the session began.
func (s *Session) Ended() bool { return s.life != s.node.life }

// Close ends the session's subscriptions and waits.
func (s *Session) Close() {
	n, this := s.node, func(other *Session) bool { return other == s }
	n.subscribers, n.blocked = slices.DeleteFunc(n.subscribers, this), slices.DeleteFunc(n.blocked, this)
	s.subscriptions, s.popping = nil, nil
}

// Do runs a command and appends its RESP2 reply to out. It keeps args.
func (s *Session) Do(out []byte, args []string) []byte {
	s.node.Tick()
	args[0] = upper(args[0])
	switch name := args[0]; {
	case s.Subscribed() && name != "PING" && !strings.HasSuffix(name, "SUBSCRIBE"):
		return redcon.AppendError(out, "ERR Can't execute '"+strings.ToLower(name)+
			"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	case name == "MULTI" && s.queued == nil:
		s.queued, s.doomed = [][]string{}, false
		return redcon.AppendOK(out)
	case name == "EXEC" && s.queued != nil:
		out = s.exec(out)
	case name == "DISCARD" && s.queued != nil:
		s.queued = nil
		return append(out, s.node.dispatch(s.peer, []string{"UNWATCH"})...)
	case name == "MULTI":
		return redcon.AppendError(out, "ERR MULTI calls can not be nested")
	case s.queued != nil:
		return s.queue(out, args)
	case blockingPops[name]:
		out = s.popOrBlock(out, args)
	default:
		out = s.execute(out, args)
	}
	s.node.serveBlocked()
	return out
}

// queue refuses a command only for its number of arguments: other mistakes show at EXEC.
func (s *Session) queue(out []byte, args []string) []byte {
	if args[0] == "WATCH" {
		return redcon.AppendError(out, "ERR WATCH inside MULTI is not allowed")
	}
	if !strings.HasPrefix(args[0], "EVAL") && !strings.HasSuffix(args[0], "SUBSCRIBE") {
		miscounted := bytes.HasPrefix(s.node.enqueue(args), []byte("-ERR wrong number of arguments"))
		if s.node.dispatch(s.node.internal, []string{"DISCARD"}); miscounted {
			s.doomed = true
			return appendArityError(out, args[0])
		}
	}
	s.queued = append(s.queued, args)
	return redcon.AppendString(out, "QUEUED")
}

func appendArityError(out []byte, command string) []byte {
	return redcon.AppendError(out, "ERR wrong number of arguments for '"+strings.ToLower(command)+"' command")
}

// exec leaves WATCH to miniredis, by asking it to run an empty transaction.
func (s *Session) exec(out []byte) []byte {
	queued := s.queued
	s.queued = nil
	s.node.dispatch(s.peer, []string{"MULTI"})
	if reply := s.node.dispatch(s.peer, []string{"EXEC"}); s.doomed {
		return redcon.AppendError(out, "EXECABORT Transaction discarded because of previous errors.")
	} else if string(reply) != "*0\r\n" {
		return append(out, reply...)
	}
	out = redcon.AppendArray(out, len(queued))
	for _, args := range queued {
		out = s.execute(out, args)
	}
	return out
}

func (s *Session) execute(out []byte, args []string) []byte {
	switch args[0] {
	case "EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO":
		return s.node.eval(out, args)
	case "SCRIPT":
		return s.node.scriptCommand(out, args)
	case "SUBSCRIBE", "PSUBSCRIBE":
		return s.subscribe(out, args)
	case "UNSUBSCRIBE", "PUNSUBSCRIBE":
		return s.unsubscribe(out, args)
	case "WATCH", "UNWATCH":
		return append(out, s.node.dispatch(s.peer, args)...)
	case "PING":
		if s.Subscribed() {
			return appendStrings(redcon.AppendArray(out, 2), "pong", strings.Join(args[1:], ""))
		}
	}
	return s.node.run(out, s.peer, args)
}

// upper is strings.ToUpper without an allocation for the commonest commands.
func upper(name string) string {
	switch name {
	case "set":
		return "SET"
	case "get":
		return "GET"
	case "evalsha":
		return "EVALSHA"
	}
	return strings.ToUpper(name)
}

func appendStrings(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = redcon.AppendBulkString(out, text)
	}
	return out
}
