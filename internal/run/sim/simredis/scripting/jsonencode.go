package scripting

import (
	"fmt"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var jsonFunctions = map[string]builtin{"encode": encodeJSON, "decode": decodeJSON}

// maxJSONDepth is cjson's limit on nesting.
const maxJSONDepth = 1000

func encodeJSON(m *machine) int {
	if m.GetTop() != 1 {
		m.badArgument(1, "expected 1 argument")
	}
	return m.give(lua.LString(m.toJSON(m.Get(1), 1)))
}

func (m *machine) toJSON(value lua.LValue, depth int) string {
	switch value := value.(type) {
	case lua.LString:
		return quoteJSON(string(value))
	case lua.LBool:
		return value.String()
	case lua.LNumber:
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			m.raise("Cannot serialise number: must not be NaN or Inf")
		}
		return m.describe(value)
	case *lua.LTable:
		if depth > maxJSONDepth {
			m.raise("Cannot serialise, excessive nesting (%d)", depth)
		} else if isView(value) {
			m.lack("Lua's libraries as plain tables")
		}
		return m.tableToJSON(value, depth+1)
	case *lua.LFunction:
		m.raise("Cannot serialise function: type not supported")
	}
	return "null"
}

func (m *machine) tableToJSON(table *lua.LTable, depth int) string {
	var items []string
	if length := m.jsonArrayLength(table); length > 0 {
		for i := range length {
			items = append(items, m.toJSON(table.RawGetInt(i+1), depth))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	for _, key := range keysOf(table) {
		name, ok := m.asText(key)
		if !ok {
			m.raise("Cannot serialise %s: table key must be a number or string", key.Type())
		}
		items = append(items, quoteJSON(name)+":"+m.toJSON(table.RawGet(key), depth))
	}
	return "{" + strings.Join(items, ",") + "}"
}

// jsonArrayLength is 0 for a table that is empty, or has a key that is not a positive integer.
func (m *machine) jsonArrayLength(table *lua.LTable) int {
	var highest, count float64
	for _, key := range keysOf(table) {
		index, _ := key.(lua.LNumber)
		if index < 1 || math.Trunc(float64(index)) != float64(index) {
			return 0
		}
		highest, count = max(highest, float64(index)), count+1
	}
	if highest > math.MaxInt32 {
		m.lack("Lua's cjson.encode of an index beyond 32 bits")
	} else if highest > 10 && highest > 2*count {
		m.raise("Cannot serialise table: excessively sparse array")
	}
	return int(highest)
}

// A backslash and a byte of escapeLetters stand for the byte at the same place in escapedBytes.
const escapeLetters, escapedBytes = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// quoteJSON passes bytes that are not UTF-8 through, as cjson does.
func quoteJSON(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if i := strings.IndexByte(escapedBytes, b); i >= 0 {
			quoted = append(quoted, '\\', escapeLetters[i])
		} else if b < ' ' || b == 0x7f {
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
