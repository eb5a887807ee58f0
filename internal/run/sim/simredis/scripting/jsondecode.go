package scripting

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// jsonReader reads what cjson does, which is more than encoding/json: any bytes in a
// string, and any number that C reads.
type jsonReader struct {
	*machine
	rest string
}

func decodeJSON(m *machine) int {
	if m.GetTop() != 1 {
		m.badArgument(1, "expected 1 argument")
	}
	text := m.text(1)
	if strings.Contains(text[:min(2, len(text))], "\x00") {
		m.raise("JSON parser does not support UTF-16 or UTF-32")
	}
	r := &jsonReader{m, cString(text)}
	value := r.value(1)
	if r.skipSpace(); r.rest != "" {
		r.expected("the end")
	}
	return m.give(value)
}

func (r *jsonReader) expected(what string) { r.raise("Expected %s but found invalid token", what) }

func (r *jsonReader) skipSpace() { r.rest = strings.TrimLeft(r.rest, " \t\n\r") }

func (r *jsonReader) accept(token string) (found bool) {
	r.skipSpace()
	r.rest, found = strings.CutPrefix(r.rest, token)
	return found
}

func (r *jsonReader) require(token, what string) {
	if !r.accept(token) {
		r.expected(what)
	}
}

func (r *jsonReader) value(depth int) lua.LValue {
	switch {
	case r.accept(`"`):
		return r.restOfString()
	case r.accept("true"):
		return lua.LTrue
	case r.accept("false"):
		return lua.LFalse
	case r.accept("null"):
		return r.null
	case r.accept("["):
		return r.restOfTable("]", depth, func(table *lua.LTable) { table.Append(r.value(depth + 1)) })
	case r.accept("{"):
		return r.restOfTable("}", depth, func(table *lua.LTable) {
			r.require(`"`, "object key string")
			key := r.restOfString()
			r.require(":", "colon")
			table.RawSet(key, r.value(depth+1))
		})
	}
	number, length := readNumeral(r.rest)
	if length == 0 || r.rest[0] == '.' {
		r.expected("value")
	}
	r.rest = r.rest[length:]
	return lua.LNumber(number)
}

func (r *jsonReader) restOfTable(end string, depth int, readItem func(*lua.LTable)) *lua.LTable {
	if depth > maxJSONDepth {
		r.raise("Found too many nested data structures (%d)", depth)
	}
	table := r.NewTable()
	for first := true; !r.accept(end); first = false {
		if !first {
			r.require(",", "comma or "+end)
		}
		readItem(table)
	}
	return table
}

func (r *jsonReader) restOfString() lua.LString {
	var text []byte
	for {
		i := strings.IndexAny(r.rest, `"\`)
		if i < 0 || r.rest[i:] == `\` {
			r.expected("the end of a string")
		}
		if text, r.rest = append(text, r.rest[:i]...), r.rest[i:]; r.accept(`"`) {
			return lua.LString(text)
		}
		if letter := strings.IndexByte(escapeLetters, r.rest[1]); letter >= 0 {
			text, r.rest = append(text, escapedBytes[letter]), r.rest[2:]
			continue
		}
		char := r.codeUnit()
		if utf16.IsSurrogate(char) {
			if char = utf16.DecodeRune(char, r.codeUnit()); char == unicode.ReplacementChar {
				r.expected("a surrogate pair")
			}
		}
		text = utf8.AppendRune(text, char)
	}
}

func (r *jsonReader) codeUnit() rune {
	if len(r.rest) >= 6 && strings.HasPrefix(r.rest, `\u`) {
		if unit, err := strconv.ParseUint(r.rest[2:6], 16, 16); err == nil {
			r.rest = r.rest[6:]
			return rune(unit)
		}
	}
	r.expected("an escape code")
	return 0
}
