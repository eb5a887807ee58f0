package simredis

import (
	"slices"
	"strings"
)

func init() {
	register(map[string]command{
		"GET":      {2, readsKey, get},
		"MGET":     {-2, readsKeys, forward},
		"STRLEN":   {2, readsKey, forward},
		"GETRANGE": {4, readsKey, shaped(`any nat int`, forward)},
		"APPEND":   {3, writes, edit(stringEvents, always)},
		"SET":      {-3, writes, set},
		"SETNX":    {3, writes, setIfAllAbsent},
		"MSETNX":   {-3, writes, setIfAllAbsent},
		"MSET":     {-3, writes, setAll},
		"SETEX":    {4, writes, setEx("EX")},
		"PSETEX":   {4, writes, setEx("PX")},
		"GETSET":   {3, writes, getSet},
		"GETEX":    {-2, writes, getEx},
		"GETDEL":   {2, writes, getDel},
		"DELEX":    {-2, writes, delEx},
		"DELIFEQ":  {3, writes, delIfEq},
	})
}

// text reads a string.
func (n *Node) text(key string) (value string, exists bool, err error) {
	if !n.exists(key) {
		return "", false, nil
	} else if value, err = n.values.Get(key); err != nil {
		return "", true, errWrongType
	}
	return value, true, nil
}

// store replaces a key of any type with a string.
func (n *Node) store(key, value string, deadline int64, event string) {
	if n.exists(key) {
		n.values.Del(key)
		delete(n.fieldOrder, key)
	}
	_ = n.values.Set(key, value) // It fails only for a key of another type.
	n.written(key, deadline, stringEvents, event)
}

func (c *call) bulkOrNull(value string, exists bool) {
	if exists {
		c.Bulk(value)
	} else {
		c.Null()
	}
}

func get(c *call) error {
	value, exists, err := c.text(c.args[1])
	if err == nil {
		c.bulkOrNull(value, exists)
	}
	return err
}

// setOptions are those of SET. GETEX has some of them.
type setOptions struct {
	// condition is NX, XX, IFEQ or IFNE, and operand is what the last two compare with.
	condition, operand string
	// ttl is KEEPTTL, PERSIST or one of timeOptions, and time is the latter's argument.
	ttl, time string
	get       bool
}

// parseSetOptions allows an option twice, but not two that contradict each other.
func parseSetOptions(command string, args []string) (o setOptions, err error) {
	isSet := command == "SET"
	for i := 0; i < len(args); i++ {
		option, hasValue := strings.ToUpper(args[i]), i+1 < len(args)
		var group *string
		switch {
		case isSet && option == "GET":
			o.get = true
			continue
		case isSet && (option == "NX" || option == "XX"):
			group = &o.condition
		case isSet && option == "KEEPTTL", !isSet && option == "PERSIST":
			group = &o.ttl
		case hasValue && timeOptions[option].ms != 0:
			i++
			group, o.time = &o.ttl, args[i]
		case hasValue && isSet && (option == "IFEQ" || option == "IFNE"):
			i++
			group, o.operand = &o.condition, args[i]
		case isSet && (option == "IFDEQ" || option == "IFDNE"):
			return o, lacking("SET " + option)
		}
		if group == &o.condition && strings.HasPrefix(*group, "IF") {
			return o, lacking("SET " + *group + " with a second condition")
		} else if group == nil || *group != "" && *group != option {
			return o, errSyntax
		}
		*group = option
	}
	return o, nil
}

func set(c *call) error {
	o, err := parseSetOptions("SET", c.args[3:])
	if err != nil {
		return err
	}
	return c.set(c.args[1], c.args[2], o)
}

func setEx(unit string) func(*call) error {
	return func(c *call) error { return c.set(c.args[1], c.args[3], setOptions{ttl: unit, time: c.args[2]}) }
}

func getSet(c *call) error { return c.set(c.args[1], c.args[2], setOptions{get: true}) }

func (c *call) set(key, value string, o setOptions) (err error) {
	deadline := int64(persistent)
	unit, expires := timeOptions[o.ttl]
	if expires {
		if deadline, err = unit.deadline(c, o.time, 1); err != nil {
			return err
		}
	} else if o.ttl == "KEEPTTL" {
		deadline = c.deadlineOf(key)
	}
	old, exists := "", c.exists(key)
	if o.get || o.condition == "IFEQ" || o.condition == "IFNE" {
		if old, _, err = c.text(key); err != nil {
			return err
		}
	}
	met := conditionMet(o.condition, exists, old == o.operand)
	switch {
	case o.get:
		c.bulkOrNull(old, exists)
	case met:
		c.Status("OK")
	default:
		c.Null()
	}
	if met && expires && deadline <= c.ms {
		c.deleteKey(key, "del")
	} else if met {
		if c.store(key, value, deadline, "set"); expires {
			c.notify(genericEvents, "expire", key)
		}
	}
	return nil
}

func conditionMet(condition string, exists, equal bool) bool {
	switch condition {
	case "NX":
		return !exists
	case "XX":
		return exists
	case "IFEQ":
		return exists && equal
	case "IFNE":
		return !exists || !equal
	}
	return true
}

func (c *call) storePairs(onlyIfAllAbsent bool) (stored bool, err error) {
	if len(c.args)%2 == 0 {
		return false, arityError(c.args[0])
	}
	pairs := slices.Chunk(c.args[1:], 2)
	for pair := range pairs {
		if onlyIfAllAbsent && c.exists(pair[0]) {
			return false, nil
		}
	}
	for pair := range pairs {
		c.store(pair[0], pair[1], persistent, "set")
	}
	return true, nil
}

func setAll(c *call) error {
	if _, err := c.storePairs(false); err != nil {
		return err
	}
	return c.ok()
}

func setIfAllAbsent(c *call) error {
	stored, err := c.storePairs(true)
	if err == nil {
		c.Flag(stored)
	}
	return err
}

func getEx(c *call) error {
	key := c.args[1]
	o, err := parseSetOptions("GETEX", c.args[2:])
	if err != nil {
		return err
	}
	value, exists, err := c.text(key)
	if err != nil {
		return err
	}
	if unit, expires := timeOptions[o.ttl]; exists && expires {
		deadline, err := unit.deadline(c, o.time, 1)
		if err != nil {
			return err
		}
		c.expireAt(key, deadline)
	} else if o.ttl == "PERSIST" {
		c.persist(key)
	}
	c.bulkOrNull(value, exists)
	return nil
}

func getDel(c *call) error {
	err := get(c)
	if err == nil {
		c.deleteKey(c.args[1], "del")
	}
	return err
}

func delEx(c *call) error {
	if len(c.args) == 2 {
		return del(c)
	} else if len(c.args) != 4 {
		return arityError("delex")
	}
	condition := strings.ToUpper(c.args[2])
	if condition != "IFEQ" && condition != "IFNE" {
		return lacking("DELEX " + condition)
	} else if c.deleteIf(condition, c.args[3]) != nil {
		return errorReply("ERR Key should be of string type if conditions are specified")
	}
	return nil
}

// delIfEq is Valkey's form of DELEX, and the only command here that Redis does not have.
func delIfEq(c *call) error { return c.deleteIf("IFEQ", c.args[2]) }

func (c *call) deleteIf(condition, operand string) error {
	value, exists, err := c.text(c.args[1])
	if err == nil {
		c.Flag(conditionMet(condition, exists, value == operand) && c.deleteKey(c.args[1], "del"))
	}
	return err
}
