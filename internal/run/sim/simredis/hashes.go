package simredis

import (
	"slices"
	"strconv"
)

func init() {
	register(map[string]command{
		"HGET":    {3, readsKey, forward},
		"HMGET":   {-3, readsKey, forward},
		"HEXISTS": {3, readsKey, forward},
		"HLEN":    {2, readsKey, forward},
		"HSTRLEN": {3, readsKey, forward},
		"HGETALL": {2, readsKey, listHash},
		"HKEYS":   {2, readsKey, listHash},
		"HVALS":   {2, readsKey, listHash},
		"HSET":    {-4, writes, setFields(always)},
		"HMSET":   {-4, writes, setFields(always)},
		"HSETNX":  {4, writes, setFields(unlessNothing)},
		"HINCRBY": {4, writes, incrementField},
		"HDEL":    {-3, writes, deleteFields},
	})
}

// maxOrderedFields is the size up to which Redis lists a hash's fields oldest first.
// miniredis sorts them.
const maxOrderedFields = 512

func (n *Node) noteField(key, field string) {
	if order := n.fieldOrder[key]; len(order) < maxOrderedFields {
		n.fieldOrder[key] = including(order, field)
	}
}

func setFields(changed func(reply string) bool) func(*call) error {
	return func(c *call) error {
		if len(c.args)%2 != 0 {
			return arityError(c.args[0])
		}
		if c.edit(hashEvents, "hset", changed) {
			for pair := range slices.Chunk(c.args[2:], 2) {
				c.noteField(c.args[1], pair[0])
			}
		}
		return nil
	}
}

func incrementField(c *call) error {
	key, field := c.args[1], c.args[2]
	by, err := parseInt(c.args[3])
	if err != nil {
		return err
	}
	old, err := c.values.ask("HGET", key, field)
	if err != nil {
		return err
	}
	sum, err := add(string(old.Text), !old.Null, by, errorReply("ERR hash value is not an integer"))
	if err == nil {
		c.values.HSet(key, field, strconv.FormatInt(sum, 10))
		c.noteField(key, field)
		c.edited(key, hashEvents, "hincrby")
		c.Int(sum)
	}
	return err
}

func deleteFields(c *call) error {
	if key := c.args[1]; c.edit(hashEvents, "hdel", unlessNothing) && c.exists(key) {
		c.fieldOrder[key] = slices.DeleteFunc(c.fieldOrder[key], func(field string) bool { return slices.Contains(c.args[2:], field) })
	}
	return nil
}

func listHash(c *call) error {
	name, key := c.args[0], c.args[1]
	if err := c.checkType(key, "hash"); err != nil {
		return err
	}
	ordered := c.fieldOrder[key]
	rest, _ := c.values.HKeys(key) // The only error left is that there is no such key.
	fields := slices.Concat(ordered, slices.DeleteFunc(rest, func(field string) bool { return slices.Contains(ordered, field) }))
	if name == "HGETALL" {
		c.Map(len(fields))
	} else {
		c.Array(len(fields))
	}
	for _, field := range fields {
		if name != "HVALS" {
			c.Bulk(field)
		}
		if name != "HKEYS" {
			c.Bulk(c.values.HGet(key, field))
		}
	}
	return nil
}
