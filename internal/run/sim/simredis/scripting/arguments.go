package scripting

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// The methods here read a builtin's arguments. As in Lua 5.1, a number will do for a
// string, and a string that spells a number will do for a number.

func (m *machine) badArgument(n int, problem string) {
	m.raise("bad argument #%d (%s)", n, problem)
}

func (m *machine) text(n int) string {
	text, ok := m.asText(m.Get(n))
	if !ok {
		m.badArgument(n, "string expected, got "+m.Get(n).Type().String())
	}
	return text
}

func (m *machine) number(n int) float64 {
	number, ok := m.asNumber(m.Get(n))
	if !ok {
		m.badArgument(n, "number expected, got "+m.Get(n).Type().String())
	}
	return number
}

// integer drops the fraction. What C does with a larger number depends on the processor.
func (m *machine) integer(n int) int {
	number := m.number(n)
	if !(math.Abs(number) <= math.MaxInt32) {
		m.lack("a Lua function with an integer argument beyond 32 bits")
	}
	return int(number)
}

func (m *machine) integerOr(n, fallback int) int {
	if m.Get(n) == lua.LNil {
		return fallback
	}
	return m.integer(n)
}

// table refuses a library, which is only a view of the real table.
func (m *machine) table(n int) *lua.LTable {
	table := m.CheckTable(n)
	if isView(table) {
		m.lack("Lua's libraries as plain tables")
	}
	return table
}
