package simredis

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

func init() {
	register(map[string]command{
		"DEL":      {-2, writes, del},
		"UNLINK":   {-2, writes, del},
		"EXISTS":   {-2, readsKeys, forward},
		"TOUCH":    {-2, readsKeys, forward},
		"TYPE":     {2, readsKey, forward},
		"DBSIZE":   {1, 0, forward},
		"KEYS":     {2, 0, listKeys},
		"SCAN":     {-2, 0, shaped(`nat (MATCH any | COUNT pos)*`, scan)},
		"RENAME":   {3, writes, rename},
		"RENAMENX": {3, writes, rename},
		"COPY":     {-3, writes, shaped(`any any REPLACE?`, copyKey)},
	})
}

func del(c *call) error {
	var deleted int64
	for _, key := range c.args[1:] {
		if c.deleteKey(key, "del") {
			deleted++
		}
	}
	c.Int(deleted)
	return nil
}

func (n *Node) sortedKeys() []string { return slices.Sorted(maps.Keys(n.keys)) }

func (c *call) keysMatching(pattern string) ([]string, error) {
	if lackingPattern(pattern) {
		return nil, lacking(c.args[0] + " with a [ in its pattern")
	}
	return slices.DeleteFunc(c.sortedKeys(), func(key string) bool { return !match.Match(key, pattern) }), nil
}

func listKeys(c *call) error {
	keys, err := c.keysMatching(c.args[1])
	if err == nil {
		c.Strings(keys...)
	}
	return err
}

// scan returns every key in its first page, as Redis may.
func scan(c *call) error {
	if c.args[1] != "0" {
		return lacking("SCAN from a cursor that it did not give")
	}
	pattern := "*"
	for option := range slices.Chunk(c.args[2:], 2) {
		if strings.EqualFold(option[0], "MATCH") {
			pattern = option[1]
		}
	}
	keys, err := c.keysMatching(pattern)
	if err == nil {
		c.Array(2)
		c.Bulk("0")
		c.Strings(keys...)
	}
	return err
}

func rename(c *call) error {
	from, to, replace := c.args[1], c.args[2], c.args[0] == "RENAME"
	deadline, exists := c.keys[from]
	if !exists {
		return errorReply("ERR no such key")
	}
	moves := from != to && (replace || !c.exists(to))
	if moves {
		c.duplicate(from, to)
		c.deleteKey(from, "rename_from")
		c.written(to, deadline, genericEvents, "rename_to")
	}
	if replace {
		return c.ok()
	}
	c.Flag(moves)
	return nil
}

func copyKey(c *call) error {
	from, to, replace := c.args[1], c.args[2], len(c.args) > 3
	if from == to {
		return errorReply("ERR source and destination objects are the same")
	}
	copies := c.exists(from) && (replace || !c.exists(to))
	if copies {
		c.duplicate(from, to)
		c.written(to, c.keys[from], genericEvents, "copy_to")
	}
	c.Flag(copies)
	return nil
}

func (n *Node) duplicate(from, to string) {
	n.values.Del(to)
	n.values.do(false, "COPY", from, to)
	n.fieldOrder[to] = slices.Clone(n.fieldOrder[from])
}
