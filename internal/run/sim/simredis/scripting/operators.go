package scripting

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// operators are what rewrite makes a script call.
var operators = map[string]builtin{
	"+": arithmetic(func(a, b float64) float64 { return a + b }),
	"-": arithmetic(func(a, b float64) float64 { return a - b }),
	"*": arithmetic(func(a, b float64) float64 { return a * b }),
	"/": arithmetic(func(a, b float64) float64 { return a / b }),
	// The conversion keeps the compiler from fusing two operations into one that rounds differently.
	"%":    arithmetic(func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }),
	"^":    arithmetic(power),
	"..":   concatenate,
	"#":    length,
	"loop": countStep,
}

func arithmetic(operate func(a, b float64) float64) builtin {
	return func(m *machine) int {
		return m.give(lua.LNumber(operate(m.operand(1), m.operand(2))))
	}
}

func (m *machine) operand(n int) float64 {
	number, ok := m.asNumber(m.Get(n))
	if !ok {
		m.raise("attempt to perform arithmetic on a %s value", m.Get(n).Type())
	}
	return number
}

func concatenate(m *machine) int {
	var joined string
	for n := 1; n <= 2; n++ {
		text, ok := m.asText(m.Get(n))
		if !ok {
			m.raise("attempt to concatenate a %s value", m.Get(n).Type())
		}
		joined += text
	}
	return m.give(lua.LString(joined))
}

func length(m *machine) int {
	switch value := m.Get(1).(type) {
	case lua.LString:
		return m.give(lua.LNumber(len(value)))
	case *lua.LTable:
		return m.give(lua.LNumber(m.lengthOf(value)))
	}
	return m.raise("attempt to get length of a %s value", m.Get(1).Type())
}

// lengthOf refuses a table with a gap, whose length in Lua depends on how it grew.
func (m *machine) lengthOf(table *lua.LTable) int {
	n := sequenceLength(table)
	if n != table.Len() {
		m.lack("the length of a Lua table with a nil in it")
	}
	return n
}

// sequenceLength counts up to the first nil.
func sequenceLength(table *lua.LTable) (n int) {
	for table.RawGetInt(n+1) != lua.LNil {
		n++
	}
	return n
}

// maxSteps ends a loop that waits for the time to pass, which it never does inside a script.
const maxSteps = 1_000_000

func countStep(m *machine) int {
	if m.steps++; m.steps > maxSteps {
		m.lack("scripts that loop more than a million times")
	}
	return 0
}
