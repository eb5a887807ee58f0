package scripting

import (
	"sort"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var tableFunctions = map[string]builtin{
	"concat": join,
	"getn":   func(m *machine) int { return m.give(lua.LNumber(m.lengthOf(m.table(1)))) },
	"insert": insert,
	"remove": remove,
	"sort":   sortTable,
}

// span reads the optional first and last index from arguments n and n+1.
func (m *machine) span(table *lua.LTable, n int) (first, last int) {
	if first = m.integerOr(n, 1); m.Get(n+1) == lua.LNil {
		return first, m.lengthOf(table)
	}
	return first, m.integer(n + 1)
}

func join(m *machine) int {
	table, separator := m.table(1), ""
	if m.Get(2) != lua.LNil {
		separator = m.text(2)
	}
	var parts []string
	for i, last := m.span(table, 3); i <= last; i++ {
		item := table.RawGet(lua.LNumber(i))
		text, ok := m.asText(item)
		if !ok {
			m.raise("invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		parts = append(parts, text)
	}
	return m.give(lua.LString(strings.Join(parts, separator)))
}

func insert(m *machine) int {
	table := m.writable()
	end := m.lengthOf(table) + 1
	position := end
	if m.GetTop() == 3 {
		position = m.integer(2)
	} else if m.GetTop() != 2 {
		m.raise("wrong number of arguments to 'insert'")
	}
	if position < 1 || position > end {
		m.lack("Lua's table.insert outside the table")
	}
	for i := end; i > position; i-- {
		table.RawSetInt(i, table.RawGetInt(i-1))
	}
	table.RawSetInt(position, m.Get(-1))
	return 0
}

func remove(m *machine) int {
	table := m.writable()
	last := m.lengthOf(table)
	position := m.integerOr(2, last)
	if position < 1 || position > last {
		return 0
	}
	return m.give(table.Remove(position))
}

func sortTable(m *machine) int {
	table, less := m.writable(), m.LessThan
	if m.Get(2) != lua.LNil {
		compare := m.CheckFunction(2)
		less = func(a, b lua.LValue) bool { return lua.LVAsBool(m.apply(compare, a, b)) }
	}
	items := make([]lua.LValue, m.lengthOf(table))
	for i := range items {
		items[i] = table.RawGetInt(i + 1)
	}
	sort.SliceStable(items, func(i, j int) bool { return less(items[i], items[j]) })
	for i, item := range items {
		// Lua's sort is not stable, so the order of different items that compare equal is its own.
		if i > 0 && less(items[i-1], item) == (items[i-1] == item) {
			m.lack("Lua's table.sort with ties, or with an inconsistent order")
		}
		table.RawSetInt(i+1, item)
	}
	return 0
}

// apply calls a script's function for its first result.
func (m *machine) apply(f lua.LValue, args ...lua.LValue) lua.LValue {
	m.Push(f)
	m.Call(m.give(args...), 1)
	defer m.Pop(1)
	return m.Get(-1)
}
