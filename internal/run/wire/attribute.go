package wire

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

// attribution ties the commands of one server to its workers. A client shares its
// connections among them, so the bytes do not say who wrote them. A client that
// gives hints is believed. For any other, the link infers the worker from the key
// and the token in the command, and from what each worker is doing.
type attribution struct {
	callers []*caller
	hints   []*Hint
	// attempts holds the verbs that waiters are known to send.
	attempts map[string]bool
	// wins holds, for each item, the inferred command that last created its key.
	wins map[string]*Command
	// strays counts the lock's commands that belong to no request.
	strays int
}

// Hint says that a worker is about to send a command.
type Hint struct {
	Worker, Request int
	Node            workload.NodeID
	// Args holds the start of each of the command's first arguments. An empty one matches any.
	Args [5]string
}

// Expect takes a hint. It replaces any earlier one of that worker for that node,
// whose command was never written.
func (s *Server) Expect(hint *Hint) {
	s.hints = append(slices.DeleteFunc(s.hints, hint.rivals), hint)
}

// expectAgain keeps the hint of a command that has failed. A client may send the
// command again, and gives no new hint then.
func (s *Server) expectAgain(c *Command) {
	if c.hint != nil && !slices.ContainsFunc(s.hints, c.hint.rivals) {
		s.hints = slices.Insert(s.hints, 0, c.hint)
	}
}

func (h *Hint) rivals(other *Hint) bool { return h.Worker == other.Worker && h.Node == other.Node }

// takeHint returns the latest hint that fits a command, or nil.
func (s *Server) takeHint(args []string, node workload.NodeID) *Hint {
	for i, hint := range slices.Backward(s.hints) {
		if hint.Node == node && hint.fits(args) {
			s.hints = slices.Delete(s.hints, i, i+1)
			return hint
		}
	}
	return nil
}

func (h *Hint) fits(args []string) bool {
	for i, start := range h.Args {
		if start != "" && (i >= len(args) || !strings.HasPrefix(args[i], start)) {
			return false
		}
	}
	return true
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
	if w := c.caller; w != nil && w.request == c.point.Request && w.stepOn(node) != "" {
		use := &w.nodes[node]
		use.sent++
		use.unanswered++
		c.point.Step, c.point.Command = w.stepOn(node), use.sent
	} else if c.point.Item != "" && node != workload.StoreNode && !c.subscribes() {
		// Only a watchdog talks about a lock when no worker is calling it.
		s.strays++
		c.point.Step, c.point.Command = workload.Renew, s.strays
	}
}

// infer picks the worker that most likely sent a command.
func (s *Server) infer(c *Command) {
	node, verb := c.conn.node, s.verb(c)
	item := s.link.keys.itemIn(c.Args)
	c.point.Item = item
	// A lock may take another item's key as well as its own, and some commands name none.
	if item != "" && !slices.ContainsFunc(s.callers, func(w *caller) bool { return w.item == item && w.lockStep != "" }) {
		if !s.attempts[verb] && !slices.ContainsFunc(s.callers, func(w *caller) bool { return w.token != "" && w.lockStep != "" && slices.Contains(c.Args, w.token) }) {
			return
		}
		item = ""
	}
	var (
		best, bestScore = (*caller)(nil), -1
		rivals          = map[workload.Step]int{}
	)
	for _, w := range s.callers {
		step := w.stepOn(node)
		if step == "" || item != "" && w.item != item || c.subscribes() && step != workload.Acquire {
			continue
		}
		rivals[step]++
		if score := s.score(w, c, verb); score > bestScore || score == bestScore && w.active < best.active {
			best, bestScore = w, score
		}
	}
	if best == nil {
		return
	}
	step := best.stepOn(node)
	c.caller, c.sure = best, rivals[step] == 1 || best.sure && bestScore&(knowsToken|actsNow) != 0
	c.point.Worker, c.point.Request, c.point.Item = best.id, best.request, best.item
	if best.sure = c.sure; step == workload.Acquire {
		if token := s.tokenIn(c); token != "" {
			best.token = token
		}
		if len(rivals) == 1 {
			if s.attempts == nil {
				s.attempts = map[string]bool{}
			}
			s.attempts[verb] = true
		}
	}
}

// The signs that a worker sent a command, from the weakest. Each outweighs all before it.
const (
	hasNotSent = 1 << iota // it has sent nothing in this step yet
	actsNow                // it has just entered its step, or just had a reply
	isNotBusy              // it is not waiting for a reply from the node
	fitsStep               // the command is of the sort that its step sends
	knowsToken             // the command carries its token
)

func (s *Server) score(w *caller, c *Command, verb string) (score int) {
	use, step := w.nodes[c.conn.node], w.stepOn(c.conn.node)
	justActive := w.active == s.link.world.Now()
	add := func(sign int, shown bool) {
		if shown {
			score |= sign
		}
	}
	add(knowsToken, w.token != "" && slices.Contains(c.Args, w.token))
	// A verb that is new may be a waiter's next move after a reply, or else the holder's.
	add(fitsStep, s.attempts[verb] == (step == workload.Acquire) || step == workload.Acquire && justActive && use.sent > 0 ||
		step == workload.Release && use.sent == 0)
	add(isNotBusy, use.unanswered == 0)
	add(actsNow, justActive)
	add(hasNotSent, use.sent == 0 && step != workload.Renew)
	return score
}

// verb is what a command does: the script that it runs, or else its name.
func (s *Server) verb(c *Command) string {
	if c.runsScript() {
		return s.link.scripts.digestOf(c)
	}
	return c.Name
}

// tokenIn returns the first argument that is no key, no script, no option and no time.
func (s *Server) tokenIn(c *Command) string {
	const shortest = 8
	for _, arg := range c.Args[min(2, len(c.Args)):] {
		if len(arg) >= shortest && strings.Trim(arg, "0123456789") != "" && s.link.keys.itemOf(arg) == "" {
			return arg
		}
	}
	return ""
}

func (s *Server) noteWin(c *Command) {
	if c.hint == nil {
		if s.wins == nil {
			s.wins = map[string]*Command{}
		}
		s.wins[c.point.Item] = c
	}
}

// creditWin corrects a guess once an acquire has returned: the command that won
// the lock was that worker's, and so is its token.
func (s *Server) creditWin(holder *caller) {
	win := s.wins[holder.item]
	if delete(s.wins, holder.item); win == nil || win.sure && win.caller == holder {
		return
	}
	if token := s.tokenIn(win); token != "" {
		win.caller.token = ""
		holder.token = token
	}
	guess := win.Sender()
	s.link.world.Amend(win.sent, func(e history.Event) history.Event {
		if e.Worker == guess && e.Key == holder.item && (e.Op == history.Key && e.Info().Name == history.KeySet || e.Op == history.Fault && e.Info().Step == string(workload.Acquire)) {
			e.Worker = holder.name
		}
		return e
	})
}
