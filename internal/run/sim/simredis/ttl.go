package simredis

import (
	"math"
	"strings"
)

func init() {
	register(map[string]command{
		"EXPIRE":      {-3, writes, seconds.expire},
		"PEXPIRE":     {-3, writes, milliseconds.expire},
		"EXPIREAT":    {-3, writes, unixSeconds.expire},
		"PEXPIREAT":   {-3, writes, unixMilliseconds.expire},
		"TTL":         {2, readsKey, seconds.read},
		"PTTL":        {2, readsKey, milliseconds.read},
		"EXPIRETIME":  {2, readsKey, unixSeconds.read},
		"PEXPIRETIME": {2, readsKey, unixMilliseconds.read},
		"PERSIST":     {2, writes, func(c *call) error { c.Flag(c.persist(c.args[1])); return nil }},
	})
}

// timeUnit is one of the four ways in which commands give a deadline.
type timeUnit struct {
	ms       int64
	relative bool
}

var (
	seconds          = timeUnit{1000, true}
	milliseconds     = timeUnit{1, true}
	unixSeconds      = timeUnit{1000, false}
	unixMilliseconds = timeUnit{1, false}

	// timeOptions are those of SET and GETEX.
	timeOptions = map[string]timeUnit{"EX": seconds, "PX": milliseconds, "EXAT": unixSeconds, "PXAT": unixMilliseconds}
)

func (u timeUnit) origin(c *call) int64 {
	if u.relative {
		return c.ms
	}
	return 0
}

// deadline reads an argument, which must be at least least.
func (u timeUnit) deadline(c *call, text string, least int64) (int64, error) {
	n, err := parseInt(text)
	switch {
	case err != nil:
		return 0, err
	case n < least || n < math.MinInt64/u.ms || n > (math.MaxInt64-u.origin(c))/u.ms:
		return 0, errorReply("ERR invalid expire time in '" + strings.ToLower(c.args[0]) + "' command")
	}
	deadline := u.origin(c) + n*u.ms
	if deadline == persistent {
		return 0, lacking("a key that expires at the largest integer")
	}
	return deadline, nil
}

func (u timeUnit) expire(c *call) error {
	var nx, xx, gt, lt bool
	for _, option := range c.args[3:] {
		switch strings.ToUpper(option) {
		case "NX":
			nx = true
		case "XX":
			xx = true
		case "GT":
			gt = true
		case "LT":
			lt = true
		default:
			return errorReply("ERR Unsupported option " + option)
		}
	}
	if nx && (xx || gt || lt) {
		return errorReply("ERR NX and XX, GT or LT options at the same time are not compatible")
	} else if gt && lt {
		return errorReply("ERR GT and LT options at the same time are not compatible")
	}
	next, err := u.deadline(c, c.args[2], math.MinInt64)
	if err != nil {
		return err
	}
	now, exists := c.keys[c.args[1]]
	refused := !exists || nx && now != persistent || xx && now == persistent || gt && next <= now || lt && next >= now
	if !refused {
		c.expireAt(c.args[1], next)
	}
	c.Flag(!refused)
	return nil
}

// expireAt gives an existing key a deadline, or deletes it if that has come.
func (n *Node) expireAt(key string, deadline int64) {
	if deadline <= n.ms {
		n.deleteKey(key, "del")
	} else {
		n.written(key, deadline, genericEvents, "expire")
	}
}

func (n *Node) persist(key string) (hadTTL bool) {
	if hadTTL = n.deadlineOf(key) != persistent; hadTTL {
		n.written(key, persistent, genericEvents, "persist")
	}
	return hadTTL
}

// read rounds to the nearest unit.
func (u timeUnit) read(c *call) error {
	switch deadline, exists := c.keys[c.args[1]]; {
	case !exists:
		c.Int(-2)
	case deadline == persistent:
		c.Int(-1)
	default:
		c.Int((deadline - u.origin(c) + u.ms/2) / u.ms)
	}
	return nil
}
