package simredis

import (
	"strings"

	"github.com/tidwall/redcon"
	lua "github.com/yuin/gopher-lua"
)

// maxDepth stops the conversion of a table that holds itself.
const maxDepth = 100

func list(l *lua.LState, texts []string) *lua.LTable {
	table := l.CreateTable(len(texts), 0)
	for _, text := range texts {
		table.Append(lua.LString(text))
	}
	return table
}

func wrap(l *lua.LState, field, text string) *lua.LTable {
	table := l.CreateTable(0, 1)
	table.RawSetString(field, lua.LString(text))
	return table
}

// luaValue and appendValue are Redis's conversions between RESP2 and Lua.
func luaValue(l *lua.LState, reply redcon.RESP) lua.LValue {
	switch {
	case reply.Type == redcon.Integer:
		return lua.LNumber(reply.Int())
	case reply.Type == redcon.String:
		return wrap(l, "ok", reply.String())
	case reply.Type == redcon.Error:
		return wrap(l, "err", reply.String())
	case reply.Raw[1] == '-':
		return lua.LFalse
	case reply.Type == redcon.Bulk:
		return lua.LString(reply.Data)
	}
	table := l.CreateTable(reply.Count, 0)
	reply.ForEach(func(item redcon.RESP) bool {
		table.Append(luaValue(l, item))
		return true
	})
	return table
}

func appendValue(out []byte, value lua.LValue, depth int) []byte {
	switch value := value.(type) {
	case lua.LNumber:
		return redcon.AppendInt(out, int64(value))
	case lua.LString:
		return redcon.AppendBulkString(out, string(value))
	case lua.LBool:
		if value {
			return redcon.AppendInt(out, 1)
		}
	case *lua.LTable:
		if text, ok := value.RawGetString("err").(lua.LString); ok {
			return redcon.AppendError(out, strings.TrimPrefix(string(text), "-"))
		} else if text, ok := value.RawGetString("ok").(lua.LString); ok {
			return redcon.AppendString(out, string(text))
		} else if depth > maxDepth {
			return redcon.AppendError(out, "ERR reached lua stack limit")
		}
		length := 0
		for value.RawGetInt(length+1) != lua.LNil {
			length++
		}
		out = redcon.AppendArray(out, length)
		for i := range length {
			out = appendValue(out, value.RawGetInt(i+1), depth+1)
		}
		return out
	}
	return redcon.AppendNull(out)
}
