package simredis

import (
	"errors"
	"strings"

	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/run/resp"
	"github.com/lockbench/lockbench/internal/run/sim/simredis/scripting"
)

func init() {
	register(map[string]command{
		"EVAL":          {-3, noScript, eval},
		"EVAL_RO":       {-3, noScript, eval},
		"EVALSHA":       {-3, noScript, eval},
		"EVALSHA_RO":    {-3, noScript, eval},
		"SCRIPT|LOAD":   {3, noScript, scriptLoad},
		"SCRIPT|EXISTS": {-3, noScript, scriptExists},
		"SCRIPT|FLUSH":  {-2, noScript, shaped(`FLUSH (SYNC|ASYNC)?`, scriptFlush)},
	})
}

func (n *Node) load(source string) (*scripting.Script, error) {
	script, err := scripting.Compile(source)
	if what, ok := errors.AsType[scripting.Lacking](err); ok {
		return nil, lacking(what)
	} else if err == nil {
		n.scripts[script.SHA] = script
	}
	return script, err
}

func eval(c *call) error {
	name, bySHA := c.args[0], strings.HasPrefix(c.args[0], "EVALSHA")
	keys, err := parseInt(c.args[2])
	var script *scripting.Script
	switch {
	case bySHA && len(c.args[1]) != 40:
	case err != nil:
		return err
	case keys > int64(len(c.args)-3):
		return errorReply("ERR Number of keys can't be greater than number of args")
	case keys < 0:
		return errorReply("ERR Number of keys can't be negative")
	case bySHA:
		script = c.scripts[strings.ToLower(c.args[1])]
	default:
		if script, err = c.load(c.args[1]); err != nil {
			return err
		}
	}
	readOnly := strings.HasSuffix(name, "_RO")
	if script == nil {
		c.Out = append(c.Out, refusal.NoScript.Reply()...)
		return nil
	} else if readOnly && script.DeclaresWrites {
		return errorReply("ERR Can not execute a script with write flag using *_ro command.")
	}
	c.inScript = true
	host := &scriptHost{call{Node: c.Node, session: c.session, atomic: true}, readOnly || script.ReadOnly}
	script.Run(&c.Writer, host, c.args[3:3+keys], c.args[3+keys:])
	c.inScript = false
	return nil
}

// scriptHost is the node as one running script sees it.
type scriptHost struct {
	call
	readOnly bool
}

// Call implements scripting.Host.
func (h *scriptHost) Call(w resp.Writer, args []string) []byte {
	h.Writer = w
	switch cmd, err := lookUp(args); {
	case cmd == nil && errors.As(err, new(lacking)):
		h.fail(err)
	case cmd == nil:
		h.Error("ERR Unknown Redis command called from script")
	case err != nil:
		h.Error("ERR Wrong number of args calling Redis command from script")
	case cmd.flags&noScript != 0:
		h.Error("ERR This Redis command is not allowed from script")
	case h.readOnly && cmd.flags&(writes|publishes) != 0:
		h.Error("ERR Write commands are not allowed from read-only scripts.")
	case h.session.demoted && cmd.flags&writes != 0:
		h.fail(errReadOnly)
	default:
		h.execute(cmd, args)
	}
	return h.Out
}

// Lack implements scripting.Host.
func (h *scriptHost) Lack(what string) { h.lack(what) }

// Random implements scripting.Host.
func (h *scriptHost) Random() *scripting.Random { return &h.random }

func scriptLoad(c *call) error {
	script, err := c.load(c.args[2])
	if err == nil {
		c.Bulk(script.SHA)
	}
	return err
}

func scriptExists(c *call) error {
	c.Array(len(c.args) - 2)
	for _, sha := range c.args[2:] {
		c.Flag(c.scripts[strings.ToLower(sha)] != nil)
	}
	return nil
}

func scriptFlush(c *call) error {
	clear(c.scripts)
	return c.ok()
}
