package wire

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/workload"
)

// Command is one command, from when a client writes it until the client has its reply.
type Command struct {
	// Args is what the node is to run, and Name the first of them in lower case.
	Args []string
	Name string
	// WroteNothing may be set by an engine, before it passes on the command's reply.
	WroteNothing bool

	conn *Conn
	// raw holds the messages of a command to PostgreSQL.
	raw []byte
	// point has no step if the command belongs to no call, as a keep-alive does.
	point plan.Point
	// caller is the worker that sent it, or nil. Unless sure is set, it is the
	// likeliest of several. hint is set if the client said so itself.
	caller *caller
	sure   bool
	hint   *Hint
	// verb is set for a command to a lock node that came with no hint. opener is the verb
	// of the command that was guessed to be the first of its call.
	verb, opener *verb

	// placed says that the command has passed its send phase, which gave it its fate.
	placed bool
	fate   fault.Fate
	sent   time.Duration
	// handshake marks a command that only sets up the connection. It takes no time
	// and meets no fault, since clients hold a mutex while they connect.
	handshake bool
	// refusal is the error that stands in for the node's reply, if a fault has refused the command.
	refusal      refusal.Code
	won, delayed bool
}

// IsHandshake reports whether a command, named in lower case, is of the sort that sets up a connection.
func IsHandshake(name string) bool {
	return name == "hello" || name == "auth" || name == "select" || name == "client"
}

// Bytes is the command as the node is to get it.
func (c *Command) Bytes() []byte {
	if c.raw != nil {
		return c.raw
	}
	return AppendCommand(nil, c.Args...)
}

// Step is the step of a request that the command belongs to, or "".
func (c *Command) Step() workload.Step { return c.point.Step }

// Verb implements plan.Traffic.
func (c *Command) Verb() string { return c.Name }

// Sender implements plan.Traffic.
func (c *Command) Sender() string {
	if c.sure {
		return c.caller.name
	}
	return c.conn.server.name
}

// RefusedBy implements plan.Traffic.
func (c *Command) RefusedBy(code workload.ErrorCode) bool {
	return c.raw == nil && refusal.Code(code).Refuses(c.Args, c.conn.server.link.scripts.sourceOf(c))
}

// Idle implements plan.Traffic.
func (c *Command) Idle() bool { return c.WroteNothing && !c.listens() }

// Win notes that the command has created a key. An engine calls it before it
// passes on the command's reply.
func (c *Command) Win() {
	if c.won = true; c.point.Step == workload.Acquire {
		c.conn.server.link.keys.learn(c.Keys(), c.point.Item)
		c.conn.server.noteWin(c)
	}
}

func (c *Command) runsScript() bool {
	return strings.HasPrefix(c.Name, "eval") || strings.HasPrefix(c.Name, "fcall")
}

func (c *Command) subscribes() bool {
	return strings.HasSuffix(c.Name, "subscribe") && !strings.HasSuffix(c.Name, "unsubscribe")
}

// listens reports whether the command asks the node to say when something happens.
func (c *Command) listens() bool {
	return c.subscribes() || c.blocks() || c.IsClient("tracking")
}

// IsClient reports whether the command is CLIENT with that subcommand.
func (c *Command) IsClient(subcommand string) bool {
	return c.Name == "client" && len(c.Args) > 1 && strings.EqualFold(c.Args[1], subcommand)
}

func (c *Command) blocks() bool { return slices.Contains(blockingCommands, c.Name) }

var blockingCommands = []string{"blpop", "brpop", "blmove", "brpoplpush", "bzpopmin", "bzpopmax"}

// discovers reports whether the command only finds out where the node's servers are. That
// is no step of a worker. The names of a sentinel's channels start with a sign.
func (c *Command) discovers() bool {
	return c.conn.deployed && (slices.Contains(discovering, c.Name) || c.subscribes() && len(c.Args) > 1 && strings.IndexAny(c.Args[1], "+-") == 0)
}

var discovering = []string{"sentinel", "cluster", "command", "asking", "readonly", "info", "role"}

// keyless lists the commands with arguments that a lock may send and that name no key.
var keyless = []string{"wait", "waitaof", "script", "function", "info", "ping", "echo", "publish", "client", "config", "select"}

// Keys returns the keys of a script, and of any other command the first key.
func (c *Command) Keys() []string {
	if c.runsScript() && len(c.Args) > 2 {
		count, _ := strconv.Atoi(c.Args[2])
		return c.Args[3 : 3+min(max(count, 0), len(c.Args)-3)]
	} else if c.raw != nil || len(c.Args) < 2 || slices.Contains(keyless, c.Name) || strings.HasSuffix(c.Name, "subscribe") {
		return nil
	}
	return c.Args[1:2]
}
