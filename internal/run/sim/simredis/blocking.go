package simredis

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// wait is a command that has blocked.
type wait struct {
	// args runs again once one of keys holds a value of type keyType.
	args    []string
	keys    []string
	keyType string
	// replicas is the number that a WAIT asks for.
	replicas int64
}

const errNegativeTimeout errorReply = "ERR timeout is negative"

// parseTimeout reads seconds, and rounds up to milliseconds.
func parseTimeout(text string) (ms int64, err error) {
	seconds, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return 0, errorReply("ERR timeout is not a float or out of range")
	case !decimal.MatchString(text) || math.Abs(seconds) > 1e15:
		return 0, lacking("the timeout " + text)
	case seconds <= -0.001:
		return 0, errNegativeTimeout
	}
	return int64(math.Ceil(seconds * 1000)), nil
}

// blockingPop pops from the first of several keys that exists, or else waits for one.
func blockingPop(keyType string, pop func(c *call, key string)) func(*call) error {
	return func(c *call) error {
		keys := c.args[1 : len(c.args)-1]
		timeout, err := parseTimeout(c.args[len(c.args)-1])
		if err != nil {
			return err
		}
		switch first := slices.IndexFunc(keys, c.exists); {
		case first >= 0:
			if err = c.checkType(keys[first], keyType); err == nil {
				pop(c, keys[first])
			}
		case c.atomic:
			c.NullArray()
		default:
			c.blockOn(keys, keyType, timeout)
		}
		return err
	}
}

func (c *call) blockOn(keys []string, keyType string, timeout int64) {
	c.block(&wait{args: c.args, keys: keys, keyType: keyType}, timeout, (*resp.Writer).NullArray)
}

// block waits for timeout milliseconds, or for ever if that is 0.
func (c *call) block(w *wait, timeout int64, timedOut func(*resp.Writer)) {
	s := c.session
	s.wait, c.blocked = w, append(c.blocked, s)
	if timeout == 0 {
		return
	}
	c.after(time.Duration(min(timeout, horizon.Milliseconds()))*time.Millisecond, func() {
		if s.wait == w {
			s.answerLate(timedOut)
		}
	})
}

// answerLate ends the command that has blocked.
func (s *Session) answerLate(answer func(*resp.Writer)) {
	s.unblock()
	reply := s.writer()
	answer(&reply)
	s.send(reply.Out)
}

// waits yields each blocked session in order of arrival. A reply to one can set off a fault
// that closes another, which is then left out.
func (n *Node) waits() iter.Seq2[*Session, *wait] {
	return func(yield func(*Session, *wait) bool) {
		for _, s := range slices.Clone(n.blocked) {
			if s.wait != nil && !yield(s, s.wait) {
				return
			}
		}
	}
}

// serveBlocked takes the keys in the order in which they were written, and each key's
// sessions in order of arrival. A key of the wrong type wakes nobody.
func (n *Node) serveBlocked() {
	for len(n.readyKeys) > 0 {
		key := n.readyKeys[0]
		n.readyKeys = n.readyKeys[1:]
		for s, w := range n.waits() {
			if slices.Contains(w.keys, key) && n.values.Type(key) == w.keyType {
				s.unblock()
				s.runLate(w.args)
			}
		}
	}
}

func (s *Session) unblock() {
	n := s.node
	s.wait, n.blocked, n.unblocked = nil, without(n.blocked, s), append(n.unblocked, s)
}
