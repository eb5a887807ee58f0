package simredis

import "strings"

func init() {
	const ends = `(LEFT|RIGHT) (LEFT|RIGHT)`
	register(map[string]command{
		"LLEN":       {2, readsKey, forward},
		"LINDEX":     {3, readsKey, shaped(`any int`, forward)},
		"LRANGE":     {4, readsKey, shaped(`any int int`, forward)},
		"LPOS":       {-3, readsKey, shaped(`any any`, forward)},
		"LPUSH":      {-3, writes, edit(listEvents, always)},
		"RPUSH":      {-3, writes, edit(listEvents, always)},
		"LPUSHX":     {-3, writes, editAs(listEvents, "lpush", unlessNothing)},
		"RPUSHX":     {-3, writes, editAs(listEvents, "rpush", unlessNothing)},
		"LPOP":       {-2, writes, shaped(`any pos?`, edit(listEvents, unlessNothing))},
		"RPOP":       {-2, writes, shaped(`any pos?`, edit(listEvents, unlessNothing))},
		"LREM":       {4, writes, shaped(`any int any`, edit(listEvents, unlessNothing))},
		"LSET":       {4, writes, shaped(`any int any`, edit(listEvents, always))},
		"LINSERT":    {5, writes, shaped(`any (BEFORE|AFTER) any any`, edit(listEvents, unlessNothing))},
		"LTRIM":      {4, writes, shaped(`any int int`, trim)},
		"RPOPLPUSH":  {3, writes, move},
		"LMOVE":      {5, writes, shaped(`any any `+ends, move)},
		"BLPOP":      {-3, writes, blockingPop("list", popElement("lpop"))},
		"BRPOP":      {-3, writes, blockingPop("list", popElement("rpop"))},
		"BRPOPLPUSH": {4, writes, blockingMove},
		"BLMOVE":     {6, writes, shaped(`any any `+ends+` any`, blockingMove)},
	})
}

func trim(c *call) error {
	existed := c.exists(c.args[1])
	c.edit(listEvents, "ltrim", func(string) bool { return existed })
	return nil
}

func popElement(command string) func(c *call, key string) {
	return func(c *call, key string) {
		element, _ := c.values.ask(command, key)
		c.edited(key, listEvents, command)
		c.Strings(key, string(element.Text))
	}
}

// move serves RPOPLPUSH, LMOVE and their blocking forms.
func move(c *call) error {
	from, to, pop, push := c.args[1], c.args[2], "rpop", "lpush"
	if len(c.args) > 4 {
		pop, push = strings.ToLower(c.args[3][:1])+"pop", strings.ToLower(c.args[4][:1])+"push"
	}
	if !c.exists(from) {
		c.Null()
		return nil
	} else if c.checkType(from, "list") != nil || c.checkType(to, "list") != nil {
		return errWrongType
	}
	element, _ := c.values.ask(pop, from)
	c.values.do(false, push, to, string(element.Text))
	c.edited(to, listEvents, push)
	c.edited(from, listEvents, pop)
	c.Bulk(string(element.Text))
	return nil
}

func blockingMove(c *call) error {
	timeout, err := parseTimeout(c.args[len(c.args)-1])
	if err != nil {
		return err
	} else if c.atomic || c.exists(c.args[1]) {
		return move(c)
	}
	c.blockOn(c.args[1:2], "list", timeout)
	return nil
}
