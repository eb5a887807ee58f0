package scripting

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var stringFunctions = map[string]builtin{
	"byte":    byteValues,
	"char":    fromBytes,
	"find":    find,
	"format":  format,
	"gmatch":  matchAll,
	"gsub":    substitute,
	"len":     func(m *machine) int { return m.give(lua.LNumber(len(m.text(1)))) },
	"lower":   changeCase('A', 'a'),
	"match":   matchFirst,
	"rep":     repeat,
	"reverse": reverse,
	"sub": func(m *machine) int {
		return m.give(lua.LString(substring(m.text(1), m.integer(2), m.integerOr(3, -1))))
	},
	"upper": changeCase('a', 'A'),
}

// position turns a position that counts from the end into one that counts from 1.
func position(text string, i int) int {
	if i < 0 {
		i += len(text) + 1
	}
	return max(i, 0)
}

func substring(text string, first, last int) string {
	first, last = max(position(text, first), 1), min(position(text, last), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func byteValues(m *machine) int {
	text := m.text(1)
	first := position(text, m.integerOr(2, 1))
	text = substring(text, first, m.integerOr(3, first))
	for _, b := range []byte(text) {
		m.Push(lua.LNumber(b))
	}
	return len(text)
}

func fromBytes(m *machine) int {
	text := make([]byte, m.GetTop())
	for i := range text {
		code := m.integer(i + 1)
		if text[i] = byte(code); int(text[i]) != code {
			m.badArgument(i+1, "invalid value")
		}
	}
	return m.give(lua.LString(text))
}

// changeCase changes only ASCII letters, so that a binary token stays whole.
func changeCase(from, to byte) builtin {
	return func(m *machine) int {
		text := []byte(m.text(1))
		for i, b := range text {
			if b-from < 26 {
				text[i] = b - from + to
			}
		}
		return m.give(lua.LString(text))
	}
}

func repeat(m *machine) int {
	text, times := m.text(1), max(m.integer(2), 0)
	if int64(len(text))*int64(times) > 1<<24 {
		m.lack("Lua's string.rep of more than 16 MB")
	}
	return m.give(lua.LString(strings.Repeat(text, times)))
}

func reverse(m *machine) int {
	text := []byte(m.text(1))
	slices.Reverse(text)
	return m.give(lua.LString(text))
}
