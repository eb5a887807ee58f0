package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Limits on the size of a scenario.
const (
	MaxServers  = 1_000
	MaxWorkers  = 10_000 // on all servers together
	MaxRequests = 2_000_000
	MaxKeys     = 100_000
	MaxStock    = 1_000_000_000
	MaxFaults   = 1_000
)

// fieldError is a field whose value does not fit the rest of the scenario.
type fieldError struct {
	field string
	// fault is the entry of faults that has the field, from 1, or zero.
	fault   int
	problem string
}

func (e *fieldError) Error() string { return e.field + ": " + e.problem }

func badField(field, format string, args ...any) *fieldError {
	return &fieldError{field: field, problem: fmt.Sprintf(format, args...)}
}

// check completes s and returns its first mistake. given says whether the user
// set a field, which tells a zero from a default.
func (s *Scenario) check(given func(field string) bool) *fieldError {
	if s.Version != Version {
		return badField("version", "this lockbench reads version %d, not %d", Version, s.Version)
	}
	if s.Name == "" || strings.ContainsFunc(s.Name, unicode.IsControl) {
		return badField("name", "want one line of text")
	}
	for _, c := range []struct {
		field      string
		value, max Count
	}{
		{"servers", s.Servers, MaxServers}, {"workers", s.Workers, MaxWorkers}, {"stock", s.Stock, MaxStock},
		{"keys", s.Keys, MaxKeys}, {"requests", s.Requests, MaxRequests}, {"nodes", s.Nodes, strategies.MaxNodes},
	} {
		if given(c.field) && (c.value < 1 || c.value > c.max) {
			return badField(c.field, "want a number from 1 to %s, not %s", words.Number(c.max), words.Number(c.value))
		}
	}
	for _, d := range []struct {
		field      string
		value, min Duration
	}{
		{"ttl", s.TTL, 1e6}, {"timeout", s.Timeout, 1e6}, {"bound", s.Bound, 1e6}, {"retry", s.Retry, 1e3}, {"latency", s.Latency, 1e3},
	} {
		if given(d.field) && d.value < d.min {
			return badField(d.field, "%s is too short: the least is %s", d.value, d.min)
		}
	}
	s.Complete()
	if bad := s.checkTotals(); bad != nil {
		return bad
	}
	for i := range s.Faults {
		if bad := s.checkFault(i); bad != nil {
			bad.fault = i + 1
			return bad
		}
	}
	return nil
}

func (s *Scenario) checkTotals() *fieldError {
	switch {
	case s.Servers*s.Workers > MaxWorkers:
		return badField("workers", "%s of %s are too many: the limit is %s in all",
			words.Count(s.Servers, "server"), words.Count(s.Workers, "worker"), words.Number(MaxWorkers))
	case s.Requests > MaxRequests:
		return badField("stock", "selling out takes %s, and the limit is %s: lower stock or keys, or set requests",
			words.Count(s.Requests, "request"), words.Number(MaxRequests))
	case 2*s.Latency > s.Timeout:
		return badField("latency", "every command would risk the timeout of %s: use at most half of it", s.Timeout)
	case s.Lag > 0 && (s.Topology == "" || s.Topology == strategies.Standalone):
		return badField("lag", "it is that of a standing replica: set topology to replica, sentinel or cluster")
	}
	return nil
}

// ownFields are the fields that only some faults take, each with an example of its value.
var ownFields = []struct{ name, example string }{
	{"for", "2s"}, {"restart", "2s"}, {"delay", "2s"}, {"jitter", "2s"}, {"lag", "2s"}, {"by", "2s"}, {"mode", "silent"}, {"error", "BUSY"},
}

// checkFields finds the mistakes that a fault has in any scenario.
func (f *Fault) checkFields(given []string) *fieldError {
	if f.Do == "" {
		return badField("do", "the fault does not say what it does: add one of %s", words.List("or", fault.Names()...))
	}
	kind := f.kind()
	for _, field := range ownFields {
		needed, isGiven := slices.Contains(kind.Needs, field.name), slices.Contains(given, field.name)
		if needed && !isGiven {
			return badField(field.name, "%s needs it: add it, as in \"%s: %s\"", f.Do, field.name, field.example)
		} else if !needed && isGiven && !slices.Contains(kind.Accepts, field.name) {
			return badField(field.name, "it means nothing to %s: remove it", f.Do)
		}
	}
	if f.For != "" && refusal.Code(f.Error) == refusal.NoScript {
		return badField("for", "%s lasts until each script is loaded again: remove it", f.Error)
	}
	for _, c := range []struct {
		field string
		zero  bool
	}{{"nth", f.Nth == 0}, {"command", f.Command == 0}, {"times", f.Times == 0}, {"chance", f.Chance == 0}} {
		if c.zero && slices.Contains(given, c.field) {
			return badField(c.field, "want more than 0, or remove it")
		}
	}
	return f.checkTrigger()
}

func (f *Fault) checkTrigger() *fieldError {
	step, phase := f.Place()
	kind := f.kind()
	victim := kind.Strike.Victim()
	switch {
	case step == "" && f.At == "" && f.Every == "":
		return badField("do", "%s has no trigger: add at, every or step", f.Do)
	case step == "" && (f.Nth > 0 || f.Chance > 0 || f.Follow):
		return badField("step", "nth, chance and follow count arrivals at a step: add one, such as \"step: after-read\"")
	case !step.OnWire() && (f.Command > 0 || f.When != ""):
		return badField("step", "command and when need a step that sends commands: %s", words.List("or", wireSteps...))
	case victim == fault.ACommand && !step.OnWire():
		return badField("step", "%s strikes a command: choose %s", f.Do, words.List("or", wireSteps...))
	case kind.Inline && step.OnWire():
		return badField("step", "%s strikes a worker: choose %s", f.Do, words.List("or", workerSteps...))
	case victim == fault.ACommand && !kind.OnReply && phase != Send:
		return badField("when", "%s can only strike at send", f.Do)
	case kind.OnReply && phase != Executed && phase != Won:
		return badField("when", "%s can only strike at executed or won", f.Do)
	case f.After != "" && (victim == fault.ACommand || kind.Inline):
		return badField("after", "%s happens at its step and cannot be put off: remove it", f.Do)
	case f.Times > 0 && !f.Repeats():
		return badField("times", "it limits a fault that repeats: add every or chance")
	case f.Server == AllServers && (victim == fault.AWorker || victim == fault.ANode):
		return badField("server", "%s cannot strike all servers: name one, or remove it", f.Do)
	case f.Nodes != "" && !victim.InNetwork() && !step.OnWire():
		return badField("nodes", "it means nothing to %s here: remove it", f.Do)
	}
	return nil
}

// checkFault finds the mistakes that depend on the rest of the scenario.
func (s *Scenario) checkFault(i int) *fieldError {
	f := &s.Faults[i]
	listed, _ := f.Nodes.listed()
	lastNode := NodeID(strategies.MaxNodes)
	if s.Nodes > 0 {
		lastNode = NodeID(s.Nodes)
	}
	switch {
	case f.kind().Topologies != nil && !slices.Contains(f.kind().Topologies, s.Topology):
		return badField("do", "%s needs the topology %s: set it", f.Do, words.List("or", f.kind().Topologies...))
	case f.Follow && i == 0:
		return badField("follow", "there is no fault above this one to follow")
	case int(f.Server) > int(s.Servers):
		return badField("server", "there is no %s: choose up to s%d, or raise servers", f.Server, s.Servers)
	case int(f.Worker.Server) > int(s.Servers) || f.Worker.Number > int(s.Workers):
		return badField("worker", "there is no %s: choose up to s%d.w%d, or raise servers and workers", f.Worker, s.Servers, s.Workers)
	case f.Server > 0 && f.Worker.Server > 0 && f.Server != f.Worker.Server:
		return badField("worker", "%s is not on %s: remove server", f.Worker, f.Server)
	case f.Key != "" && !slices.Contains(s.Items(), f.Key):
		return badField("key", "there is no %s: choose from sku-1 to sku-%d, or raise keys", quote([]byte(f.Key)), s.Keys)
	case len(listed) > 0 && slices.Max(listed) > lastNode:
		return badField("nodes", "there is no %s: choose up to %s", slices.Max(listed), lastNode)
	case f.kind().Strike.Victim() == fault.ANode && f.Nodes.HasStore():
		return badField("nodes", "%s strikes lock nodes only: the store keeps its data", f.Do)
	}
	for _, span := range []struct {
		field string
		Span
	}{
		{"at", f.At}, {"every", f.Every}, {"after", f.After}, {"for", f.For}, {"restart", f.Restart},
		{"delay", f.Delay}, {"jitter", f.Jitter}, {"lag", f.Lag}, {"by", f.By},
	} {
		switch low, high, err := span.bounds(s); {
		case err != nil:
			return badField(span.field, "%v", err)
		case high < low:
			return badField(span.field, "the range runs backwards, from %s to %s: swap its ends", low, high)
		case span.field == "every" && f.Every != "" && low < time.Millisecond:
			return badField(span.field, "%s is too short: the least is 1ms", low)
		}
	}
	return nil
}
