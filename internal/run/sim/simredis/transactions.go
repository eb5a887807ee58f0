package simredis

import "strings"

func init() {
	register(map[string]command{
		"MULTI":   {1, noScript | immediate, multi},
		"EXEC":    {1, noScript | immediate, exec},
		"DISCARD": {1, noScript | immediate, discard},
		"WATCH":   {-2, noScript | immediate, watch},
		"UNWATCH": {1, noScript, unwatch},
	})
}

type transaction struct {
	// open is set between MULTI and EXEC.
	open   bool
	queued []queuedCommand
	// doomed says that a command was rejected since MULTI.
	doomed  bool
	watched []string
	// conflict says that a watched key has changed.
	conflict bool
}

type queuedCommand struct {
	*command
	args []string
}

func multi(c *call) error {
	if c.session.transaction.open {
		return errorReply("ERR MULTI calls can not be nested")
	}
	c.session.transaction.open = true
	return c.ok()
}

func (c *call) enqueue(cmd *command, args []string) {
	if cmd.flags&notInMulti != 0 {
		c.reject(args[0], lacking(args[0]+" inside MULTI"))
		return
	}
	c.session.transaction.queued = append(c.session.transaction.queued, queuedCommand{cmd, args})
	c.Status("QUEUED")
}

// reject answers a command that cannot be run or queued, and dooms an open transaction.
func (c *call) reject(name string, err error) {
	if t := &c.session.transaction; name == "EXEC" {
		c.session.endTransaction()
		err = errorReply("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
	} else if t.open {
		t.doomed = true
	}
	c.fail(err)
}

func exec(c *call) error {
	t := c.session.transaction
	if !t.open {
		return errorReply("ERR EXEC without MULTI")
	}
	c.session.endTransaction()
	switch {
	case t.doomed:
		return errorReply("EXECABORT Transaction discarded because of previous errors.")
	case t.conflict:
		c.NullArray()
	default:
		c.Array(len(t.queued))
		c.atomic = true
		for _, q := range t.queued {
			c.execute(q.command, q.args)
		}
	}
	return nil
}

func discard(c *call) error {
	if !c.session.transaction.open {
		return errorReply("ERR DISCARD without MULTI")
	}
	c.session.endTransaction()
	return c.ok()
}

func watch(c *call) error {
	t := &c.session.transaction
	if t.open {
		return errorReply("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range c.args[1:] {
		t.watched = including(t.watched, key)
		c.watchers[key] = including(c.watchers[key], c.session)
	}
	return c.ok()
}

// unwatch never runs inside an open transaction, so it can end all of the state.
func unwatch(c *call) error {
	c.session.endTransaction()
	return c.ok()
}

func (s *Session) endTransaction() {
	for _, key := range s.transaction.watched {
		s.node.watchers[key] = without(s.node.watchers[key], s)
	}
	s.transaction = transaction{}
}
