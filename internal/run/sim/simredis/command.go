package simredis

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// command is a row of the table of what the simulator runs.
type command struct {
	// arity counts the command's name too. A negative one is a minimum, as in Redis.
	arity int
	flags flags
	// run writes the reply, unless it returns an error.
	run func(*call) error
}

type flags uint8

const (
	// readsKey and readsKeys say which arguments client tracking remembers: the first, or all.
	readsKey flags = 1 << iota
	readsKeys
	// writes is refused in a read-only script, and is sent to a replica if it changes a key.
	writes
	// publishes is refused in a read-only script too.
	publishes
	noScript
	// immediate is not queued by MULTI.
	immediate
	// notInMulti is lacking inside a transaction, whose reply it would put out of shape.
	notInMulti
	// whileSubscribed is allowed on a RESP2 connection that has subscriptions.
	whileSubscribed
)

// commands is indexed by names in upper case. A subcommand is written as in CLIENT|ID.
// Each file registers its own.
var commands = map[string]*command{}

func register(table map[string]command) {
	for name, c := range table {
		commands[name] = &c
		if container, _, ok := strings.Cut(name, "|"); ok {
			commands[container] = &command{arity: -2}
		}
	}
}

// lookUp finds the command and checks its number of arguments. It puts args[0] in upper case.
func lookUp(args []string) (*command, error) {
	args[0] = upper(args[0])
	name := args[0]
	c := commands[name]
	if c != nil && c.run == nil && len(args) > 1 {
		name += "|" + strings.ToUpper(args[1])
		if c = commands[name]; c == nil && args[0] == "CLIENT" && !lackingClientCommands[name] {
			return nil, errorReply(fmt.Sprintf("ERR unknown subcommand '%.128s'. Try CLIENT HELP.", args[1]))
		}
	}
	switch {
	case c == nil:
		return nil, lacking(strings.Replace(name, "|", " ", 1))
	case c.arity > 0 && len(args) != c.arity, len(args) < -c.arity:
		return c, arityError(name)
	}
	return c, nil
}

// upper is strings.ToUpper without an allocation for the commonest commands.
func upper(name string) string {
	switch name {
	case "set":
		return "SET"
	case "get":
		return "GET"
	case "evalsha":
		return "EVALSHA"
	}
	return strings.ToUpper(name)
}

// call is one command as it runs.
type call struct {
	*Node
	resp.Writer
	// session is nil for a write that the node makes itself.
	session *Session
	args    []string
	// atomic says that the command must not block, as in a script or a transaction.
	atomic bool
}

// execute runs a command that lookUp has accepted.
func (c *call) execute(cmd *command, args []string) {
	c.args = args
	before := c.writes
	if err := cmd.run(c); err != nil {
		c.fail(err)
	}
	if cmd.flags&writes != 0 && c.writes != before {
		c.replicate(args)
	}
	if cmd.flags&readsKey != 0 {
		c.session.track(args[1:2])
	} else if cmd.flags&readsKeys != 0 {
		c.session.track(args[1:])
	}
}

// apply runs a write that no session sent.
func (n *Node) apply(args ...string) {
	(&call{Node: n, atomic: true}).execute(commands[args[0]], args)
}

func (c *call) fail(err error) {
	if what, ok := errors.AsType[lacking](err); ok {
		c.lack(string(what))
	}
	c.Error(err.Error())
}

func (c *call) ok() error {
	c.Status("OK")
	return nil
}

// errorReply is an error in Redis's words, starting with its code.
type errorReply string

func (e errorReply) Error() string { return string(e) }

const (
	errSyntax     errorReply = "ERR syntax error"
	errNotInteger errorReply = "ERR value is not an integer or out of range"
	errWrongType  errorReply = "WRONGTYPE Operation against a key holding the wrong kind of value"
)

func arityError(name string) error {
	return errorReply("ERR wrong number of arguments for '" + strings.ToLower(name) + "' command")
}

// lacking names something that Redis has and the simulator does not.
type lacking string

func (what lacking) Error() string { return "ERR the simulator lacks " + string(what) }

// parseInt is as strict as Redis, which allows no plus sign and no leading zero.
func parseInt(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || text[0] == '+' || text != "0" && strings.TrimPrefix(text, "-")[0] == '0' {
		return 0, errNotInteger
	}
	return n, nil
}
