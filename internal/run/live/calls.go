package live

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// callTracker infers which call an adapter's command belongs to, from what the
// server's workers are doing. A holder's commands are told from those of the
// waiters beside it by the token with which the lock was won.
type callTracker struct {
	prefix  string
	server  workload.ServerID
	workers []*trackedWorker
	byName  map[string]*trackedWorker
	// attempt is the verb of the command that last won a lock, and tokens holds
	// the tokens of those that have won.
	attempt string
	tokens  map[string]bool
	clock   int
}

type trackedWorker struct {
	id      workload.WorkerID
	request int
	item    string
	// step is that of the worker's lock commands, or empty if it has no reason to send any.
	step workload.Step
	sent map[workload.NodeID]int
	// chosen is the tracker's clock when a command was last put down to the worker.
	chosen int
}

func newCallTracker(setup *workload.Setup, server workload.ServerID) *callTracker {
	t := &callTracker{prefix: setup.Prefix, server: server, byName: map[string]*trackedWorker{}, tokens: map[string]bool{}}
	for number := range int(setup.Scenario.Workers) {
		w := &trackedWorker{id: workload.WorkerID{Server: server, Number: number + 1}}
		t.workers, t.byName[w.id.String()] = append(t.workers, w), w
	}
	return t
}

// resume sets the number of requests that each worker made in earlier lives.
func (t *callTracker) resume(done []int) {
	for i, requests := range done {
		t.workers[i].request = requests
	}
}

// follow must see all of the server's events.
func (t *callTracker) follow(events []history.Event) {
	for i := range events {
		e := &events[i]
		w, step := t.byName[e.Worker], workload.Step("")
		switch {
		case e.Op == history.Acquire && e.Type == history.Invoke:
			step = workload.Acquire
		case e.Op == history.Acquire && e.Type == history.OK:
			step = workload.Renew
		case e.Op == history.Release && e.Type == history.Invoke:
			step = workload.Release
		case e.Op == history.Deduct && e.Type == history.Invoke:
			w.request++
		case e.Op != history.Acquire && e.Op != history.Release:
			continue
		}
		w.step, w.item, w.sent = step, e.Key, map[workload.NodeID]int{}
	}
}

// attribute returns a point with no step if no call explains the commands.
func (t *callTracker) attribute(commands [][]string, node workload.NodeID) fault.Point {
	args := slices.Concat(commands...)
	var holder, waiter *trackedWorker
	for _, w := range t.workers {
		key := t.prefix + workload.LockKey(w.item)
		switch {
		case w.step == "" || !slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(arg, key) }):
		case w.step != workload.Acquire && (holder == nil || w.step == workload.Release):
			holder = w
		case w.step == workload.Acquire && (waiter == nil || w.chosen < waiter.chosen):
			waiter = w
		}
	}
	w := holder
	if w == nil || waiter != nil && t.isAttempt(commands) {
		w = waiter
	}
	if w == nil {
		return fault.Point{Worker: workload.WorkerID{Server: t.server}, Node: node}
	}
	t.clock++
	w.chosen = t.clock
	w.sent[node]++
	return fault.Point{Place: fault.Place{Step: w.step, Command: w.sent[node]}, Worker: w.id, Request: w.request, Item: w.item, Node: node}
}

func (t *callTracker) isAttempt(commands [][]string) bool {
	tokens := t.tokensIn(commands)
	return verb(commands) == t.attempt || len(tokens) > 0 && !slices.ContainsFunc(tokens, func(token string) bool { return t.tokens[token] })
}

// won notes commands that created a key.
func (t *callTracker) won(commands [][]string) {
	t.attempt = verb(commands)
	for _, token := range t.tokensIn(commands) {
		t.tokens[token] = true
	}
}

// verb is the first command's name, with its script if it runs one.
func verb(commands [][]string) string {
	return strings.Join(commands[0][:verbLength(commands[0])], " ")
}

func verbLength(command []string) int {
	if strings.HasPrefix(command[0], "eval") || command[0] == "fcall" {
		return min(2, len(command))
	}
	return 1
}

// tokensIn returns the arguments that are neither keys nor short enough to be options or durations.
func (t *callTracker) tokensIn(commands [][]string) (tokens []string) {
	const shortest = 8
	for _, command := range commands {
		for _, arg := range command[verbLength(command):] {
			if len(arg) >= shortest && !strings.Contains(arg, t.prefix) {
				tokens = append(tokens, arg)
			}
		}
	}
	return tokens
}
