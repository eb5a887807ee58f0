package wire

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/workload"
)

// tokens finds out which token each holder of a server has locked with.
type tokens struct {
	// wins holds, for each item, the inferred commands that last created its keys, the latest first.
	wins map[string][]*Command
	// lastHolder is the worker that was last found to hold the lock, with lastToken.
	lastHolder *caller
	lastToken  string
	// shared is a token with which two workers in a row have held it, such as the name of their host.
	shared string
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

// carriesToken reports whether a command's token points to a worker. Any waiter may try for the lock with a shared one.
func (s *Server) carriesToken(c *Command, w *caller) bool {
	return w.token != "" && slices.Contains(c.Args, w.token) && (w.token != s.shared || c.verb == nil || !c.verb.wins)
}

func (s *Server) noteWin(c *Command) {
	if s.hasHeld = true; c.verb == nil {
		return
	}
	c.verb.wins = true
	earlier := slices.DeleteFunc(s.wins[c.point.Item], func(win *Command) bool {
		return win.conn.node == c.conn.node && slices.Equal(win.Keys(), c.Keys())
	})
	s.wins[c.point.Item] = slices.Insert(earlier, 0, c)
}

// winOf returns the latest win with the token that has won the most keys, or nil.
// On several nodes, a rival may have won a minority of them after the holder won the rest.
func (s *Server) winOf(item string) *Command {
	if len(s.wins[item]) == 0 {
		return nil
	}
	won := map[string]int{}
	for _, win := range s.wins[item] {
		won[s.tokenIn(win)]++
	}
	return slices.MaxFunc(s.wins[item], func(a, b *Command) int { return won[s.tokenIn(a)] - won[s.tokenIn(b)] })
}

// creditWin corrects a guess once an acquire has returned: the command that won
// the lock was that worker's, and so is its token.
func (s *Server) creditWin(holder *caller) {
	s.hasHeld = true
	win := s.winOf(holder.item)
	if delete(s.wins, holder.item); win == nil {
		return
	}
	if token := s.tokenIn(win); token != "" {
		s.giveToken(holder, token)
	}
	if win.sure && win.caller == holder {
		return
	}
	guess := win.Sender()
	s.link.world.Amend(win.sent, func(e history.Event) history.Event {
		if e.Worker == guess && e.Key == holder.item && (e.Op == history.Key && e.Info().Name == history.KeySet || e.Op == history.Fault && e.Info().Step == string(workload.Acquire)) {
			e.Worker = holder.name
		}
		return e
	})
}

// giveToken gives a holder its token. A waiter that was thought to have it gets the holder's in exchange.
func (s *Server) giveToken(holder *caller, token string) {
	if token == s.lastToken && holder != s.lastHolder {
		s.shared = token
	}
	s.lastHolder, s.lastToken = holder, token
	for _, w := range s.callers {
		if w.lockStep == workload.Acquire && w.token == token {
			w.token = holder.token
		}
	}
	holder.token = token
}
