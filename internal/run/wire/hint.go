package wire

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/workload"
)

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
