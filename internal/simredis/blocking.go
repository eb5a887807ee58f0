package simredis

import (
	"bytes"
	"slices"
	"strconv"
	"time"
)

// blockingPops are the blocking commands whose last argument is their timeout.
var blockingPops = map[string]bool{
	"BLPOP": true, "BRPOP": true, "BRPOPLPUSH": true, "BLMOVE": true, "BZPOPMIN": true, "BZPOPMAX": true,
}

// tryPop runs a blocking pop inside a transaction, where it does not block.
func (n *Node) tryPop(out []byte, args []string) []byte {
	n.dispatch(n.internal, []string{"MULTI"})
	if reply := n.dispatch(n.internal, args); reply[0] == '-' {
		out = append(out, reply...)
		n.dispatch(n.internal, []string{"DISCARD"})
		return out
	}
	out = append(out, bytes.TrimPrefix(n.dispatch(n.internal, []string{"EXEC"}), []byte("*1\r\n"))...)
	n.settle(args)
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
				s.unblock(reply)
			}
		})
	}
	return out
}

// serveBlocked gives each blocked session another try, in order of arrival.
func (n *Node) serveBlocked() {
	for _, s := range slices.Clone(n.blocked) {
		if reply := n.tryPop(nil, *s.popping); !isNull(reply) {
			s.unblock(reply)
		}
	}
}

func (s *Session) unblock(reply []byte) {
	s.Close()
	s.push(reply)
}
