package wire

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

// attribution ties the commands of one server to its workers. A client shares its
// connections among them, so the bytes do not say who wrote them. A client that
// gives hints is believed. For any other, the link infers the worker from the key,
// the token and the verb of the command, and from what each worker is doing.
type attribution struct {
	callers []*caller
	hints   []*Hint
	// attempts holds the verbs that the server has sent while it had only waiters.
	attempts map[string]bool
	// hasHeld is set once it has created a lock's key, or one of its acquires has succeeded.
	hasHeld bool
	// strays counts the lock's commands that belong to no request.
	strays int
	tokens
}

// attribute sets a command's point.
func (s *Server) attribute(c *Command) {
	node := c.conn.node
	c.point = plan.Point{Worker: workload.WorkerID{Server: s.ID}, Node: node, Traffic: c}
	if c.discovers() {
		return
	}
	if c.hint != nil {
		// The newcomer has only the last worker.
		c.caller, c.sure = s.callers[min(c.hint.Worker, len(s.callers))-1], true
		c.point.Worker, c.point.Request, c.point.Item = c.caller.id, c.hint.Request, c.caller.item
		if c.hint.Request != c.caller.request {
			c.point.Item = s.link.keys.itemIn(c.Args)
		}
	} else if s.working && c.Name != "ping" && !strings.HasSuffix(c.Name, "unsubscribe") {
		s.infer(c)
	}
	switch w := c.caller; {
	case w != nil && w.request == c.point.Request && w.stepOn(node) != "" && s.stepOf(w, c) == w.stepOn(node):
		use := &w.nodes[node]
		if use.sent == 0 && !s.actsNow(w) {
			use.opener = c.verb
		}
		use.sent++
		use.unanswered++
		c.point.Step, c.point.Command, c.opener = w.stepOn(node), use.sent, use.opener
	case c.point.Item != "" && node != workload.StoreNode && !c.subscribes() && (w != nil || !c.verb.trailsRelease()):
		// Only a watchdog talks about a lock when no worker is calling it.
		s.strays++
		c.point.Step, c.point.Command = workload.Renew, s.strays
	}
}

// stepOf returns the step that a command belongs to if a worker sent it, or "" if the worker cannot have.
//
// In real time a worker records its call a while before the call's first command arrives, and
// other commands come in between. Faults aim at that first command, so it needs a verb that can be one.
func (s *Server) stepOf(w *caller, c *Command) workload.Step {
	step := w.stepOn(c.conn.node)
	switch {
	case step == "" || step != workload.Acquire && c.hint == nil && (c.subscribes() || c.blocks()):
		return ""
	case c.verb == nil || w.nodes[c.conn.node].sent > 0:
	case step == workload.Acquire && !c.verb.opensAcquire():
		return ""
	case step == workload.Release && !s.link.verbs.opensRelease(c.verb) && !s.actsNow(w):
		return workload.Renew // It is a late command of the hold.
	}
	return step
}

// actsNow reports that a worker has just entered its step, or just had a reply.
// That can be told only in simulation, where a client takes no time to act.
func (s *Server) actsNow(w *caller) bool { return w.active == s.link.world.Now() }

// infer picks the worker that most likely sent a command.
func (s *Server) infer(c *Command) {
	node, name := c.conn.node, s.verbName(c)
	item := s.link.keys.itemIn(c.Args)
	if c.point.Item = item; node != workload.StoreNode {
		c.verb = s.link.verbs.named(name)
		s.hear(c)
	}
	isAttempt := s.attempts[name] || c.verb != nil && c.verb.beforeHolding
	// A lock may take another item's key as well as its own, and some commands name none.
	if item != "" && !slices.ContainsFunc(s.callers, func(w *caller) bool { return w.item == item && w.lockStep != "" }) {
		if !isAttempt && !slices.ContainsFunc(s.callers, func(w *caller) bool { return w.lockStep != "" && s.carriesToken(c, w) }) {
			return
		}
		item = ""
	}
	var (
		best, bestScore = (*caller)(nil), -1
		rivals          = map[workload.Step]int{}
	)
	for _, w := range s.callers {
		step := s.stepOf(w, c)
		if step == "" || item != "" && w.item != item {
			continue
		}
		rivals[step]++
		if score := s.score(w, step, c, isAttempt); score > bestScore || score == bestScore && w.active < best.active {
			best, bestScore = w, score
		}
	}
	if best == nil {
		return
	}
	step := s.stepOf(best, c)
	c.caller, c.sure = best, rivals[step] == 1 || best.sure && bestScore&(knowsToken|actsNow) != 0
	c.point.Worker, c.point.Request, c.point.Item = best.id, best.request, best.item
	switch best.sure = c.sure; step {
	case workload.Acquire:
		if token := s.tokenIn(c); token != "" {
			best.token = token
		}
		if c.verb.whileWaiting = true; len(rivals) == 1 {
			s.attempts[name] = true
			c.verb.beforeHolding = c.verb.beforeHolding || !s.hasHeld
		}
	case workload.Renew:
		c.verb.whileHolding = true
	default:
	}
}

// The signs that a worker sent a command, from the weakest. Each outweighs all before it.
const (
	sendsAgain = 1 << iota // its release began with the same verb
	hasNotSent             // it has sent nothing in this step yet
	actsNow                // it has just entered its step, or just had a reply
	isNotBusy              // it is not waiting for a reply from the node
	fitsStep               // the command is of the sort that its step sends
	knowsToken             // the command carries its token
)

func (s *Server) score(w *caller, step workload.Step, c *Command, isAttempt bool) (score int) {
	use := w.nodes[c.conn.node]
	add := func(sign int, shown bool) {
		if shown {
			score |= sign
		}
	}
	add(knowsToken, s.carriesToken(c, w))
	// A verb that is new may be a waiter's next move after a reply, or else the holder's.
	add(fitsStep, isAttempt == (step == workload.Acquire) || step == workload.Acquire && s.actsNow(w) && use.sent > 0 ||
		step == workload.Release && use.sent == 0)
	add(isNotBusy, use.unanswered == 0)
	add(actsNow, s.actsNow(w))
	add(hasNotSent, use.sent == 0 && step != workload.Renew)
	add(sendsAgain, step == workload.Release && use.opener == c.verb)
	return score
}
