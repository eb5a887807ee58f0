package scripting

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var baseFunctions = map[string]builtin{
	"assert":       assert,
	"error":        throw,
	"next":         next,
	"pairs":        func(m *machine) int { return m.give(m.function(next), m.table(1), lua.LNil) },
	"pcall":        protectedCall,
	"rawget":       func(m *machine) int { return m.give(m.table(1).RawGet(m.CheckAny(2))) },
	"rawset":       rawSet,
	"select":       selectArguments,
	"setmetatable": setMetatable,
	"tonumber":     toNumber,
	"tostring":     func(m *machine) int { return m.give(lua.LString(m.describe(m.CheckAny(1)))) },
	"unpack":       unpack,
	"xpcall":       handledCall,
}

func assert(m *machine) int {
	switch {
	case lua.LVAsBool(m.CheckAny(1)):
		return m.GetTop()
	case m.Get(2) == lua.LNil:
		return m.raise("assertion failed!")
	}
	return m.raise("%s", cString(m.text(2)))
}

func throw(m *machine) int {
	value, level := m.Get(1), m.integerOr(2, 1)
	if level > 1 {
		m.lack("Lua's error with a level above 1")
	} else if level > 0 && lua.LVCanConvToString(value) {
		value = lua.LString(m.where() + m.text(1))
	}
	m.Error(value, 0)
	return 0
}

func next(m *machine) int {
	table, key := m.table(1), m.Get(2)
	if key, value := table.Next(key); key != lua.LNil {
		return m.give(key, value)
	}
	return m.give(lua.LNil)
}

func rawSet(m *machine) int {
	table := m.writable()
	m.RawSet(table, m.CheckAny(2), m.CheckAny(3))
	return m.give(table)
}

func selectArguments(m *machine) int {
	count := m.GetTop() - 1
	if text, ok := m.Get(1).(lua.LString); ok && text != "" && text[0] == '#' {
		return m.give(lua.LNumber(count))
	}
	first := m.integer(1)
	if first < 0 {
		first += count + 1
	}
	if first < 1 {
		m.badArgument(1, "index out of range")
	}
	return max(count-first+1, 0)
}

// setMetatable allows only the events that the operators here do not bypass.
func setMetatable(m *machine) int {
	table := m.writable()
	if m.CheckAny(2) != lua.LNil {
		for _, key := range keysOf(m.table(2)) {
			if event := key.String(); strings.HasPrefix(event, "__") && event != "__index" && event != "__newindex" {
				m.lack("Lua's metamethods other than __index and __newindex")
			}
		}
	}
	table.Metatable = m.Get(2)
	return m.give(table)
}

func unpack(m *machine) int {
	table := m.table(1)
	first, last := m.span(table, 2)
	for i := first; i <= last; i++ {
		m.Push(table.RawGet(lua.LNumber(i)))
	}
	return max(last-first+1, 0)
}
