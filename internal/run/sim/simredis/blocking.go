package simredis

import (
	"bytes"
	"strconv"
	"time"

	"github.com/tidwall/redcon"
)

// blockingPops are the blocking commands whose last argument is their timeout.
var blockingPops = map[string]bool{
	"BLPOP": true, "BRPOP": true, "BRPOPLPUSH": true, "BLMOVE": true, "BZPOPMIN": true, "BZPOPMAX": true,
}

// enqueue begins a transaction of one command on the internal peer, and returns
// miniredis's reply to that command.
func (n *Node) enqueue(args []string) []byte {
	n.dispatch(n.internal, []string{"MULTI"})
	return n.dispatch(n.internal, args)
}

// tryPop runs a blocking pop inside a transaction, where it does not block.
func (n *Node) tryPop(out []byte, args []string) []byte {
	if reply := n.enqueue(args); reply[0] == '-' {
		out = append(out, reply...)
		n.dispatch(n.internal, []string{"DISCARD"})
		return out
	}
	reply := bytes.TrimPrefix(n.dispatch(n.internal, []string{"EXEC"}), []byte("*1\r\n"))
	if isNull(reply) && (args[0] == "BRPOPLPUSH" || args[0] == "BLMOVE") {
		return redcon.AppendNull(out)
	} else if out = append(out, reply...); !isNull(reply) {
		n.settle(args)
	}
	return out
}

func isNull(reply []byte) bool { return string(reply[1:]) == "-1\r\n" }

func (s *Session) popOrBlock(out []byte, args []string) []byte {
	reply := s.node.tryPop(nil, args)
	if !isNull(reply) {
		return append(out, reply...)
	}
	s.popping = &args
	s.node.blocked = append(s.node.blocked, s)
	// miniredis has accepted the timeout, so it is a number.
	if seconds, _ := strconv.ParseFloat(args[len(args)-1], 64); seconds > 0 {
		s.node.clock.After(time.Duration(min(seconds, 1e9)*float64(time.Second)), func() {
			if s.popping == &args && !s.Ended() {
				s.unblock([]byte("*-1\r\n"))
			}
		})
	}
	return out
}

// serveBlocked gives each blocked session another try, in order of arrival. A key
// of the wrong type wakes nobody.
func (n *Node) serveBlocked() {
	for i := 0; i < len(n.blocked); i++ {
		s := n.blocked[i]
		if reply := n.tryPop(nil, *s.popping); !isNull(reply) && reply[0] != '-' {
			s.unblock(reply)
			i = -1 // A move may have filled a list that an earlier session waits on.
		}
	}
}

func (s *Session) unblock(reply []byte) {
	s.Close()
	s.push(reply)
}
