package scripting

import (
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/lockbench/lockbench/internal/run/resp"
)

func (m *machine) list(texts []string) *lua.LTable {
	table := m.CreateTable(len(texts), 0)
	for _, text := range texts {
		table.Append(lua.LString(text))
	}
	return table
}

// wrap makes a table with one field.
func (m *machine) wrap(field string, value lua.LValue) *lua.LTable {
	table := m.CreateTable(0, 1)
	table.RawSetString(field, value)
	return table
}

// read is Redis's conversion of a command's reply to Lua.
func (m *machine) read(reply resp.Value) lua.LValue {
	switch {
	case reply.Kind == '_':
		return lua.LNil
	case reply.Null:
		return lua.LFalse
	}
	switch reply.Kind {
	case '$':
		return lua.LString(reply.Text)
	case ':':
		n, _ := strconv.ParseInt(string(reply.Text), 10, 64)
		return lua.LNumber(n)
	case '+':
		return m.wrap("ok", lua.LString(reply.Text))
	case '-':
		failure := m.wrap("err", lua.LString(reply.Text))
		failure.RawSetString("ignore_error_stats_update", lua.LTrue)
		return failure
	case ',':
		number, _ := parseNumber(string(reply.Text))
		return m.wrap("double", lua.LNumber(number))
	case '=':
		verbatim := m.wrap("format", lua.LString(reply.Text[:3]))
		verbatim.RawSetString("string", lua.LString(reply.Text[4:]))
		return m.wrap("verbatim_string", verbatim)
	}
	return m.readAggregate(reply)
}

func (m *machine) readAggregate(reply resp.Value) *lua.LTable {
	table := m.CreateTable(len(reply.Items), 0)
	switch reply.Kind {
	case '%':
		for pair := range slices.Chunk(reply.Items, 2) {
			table.RawSet(m.read(pair[0]), m.read(pair[1]))
		}
		return m.wrap("map", table)
	case '~':
		for _, member := range reply.Items {
			table.RawSet(m.read(member), lua.LTrue)
		}
		return m.wrap("set", table)
	}
	for i, item := range reply.Items {
		table.RawSetInt(i+1, m.read(item))
	}
	return table
}

// maxDepth stops the conversion of a table that holds itself.
const maxDepth = 100

// write is Redis's conversion of a script's result to a reply.
func (m *machine) write(w *resp.Writer, value lua.LValue, depth int) {
	switch value := value.(type) {
	case lua.LNumber:
		w.Int(m.asInt64(float64(value)))
	case lua.LString:
		w.Bulk(string(value))
	case lua.LBool:
		if m.resp3 {
			w.Bool(bool(value))
		} else if value {
			w.Int(1)
		} else {
			w.Null()
		}
	case *lua.LTable:
		if depth > maxDepth {
			m.host.Lack("a script's result that is nested more than 100 deep")
			w.Null()
			return
		}
		m.writeTable(w, value, depth+1)
	default:
		w.Null()
	}
}

func (m *machine) writeTable(w *resp.Writer, table *lua.LTable, depth int) {
	if text, ok := table.RawGetString("err").(lua.LString); ok {
		w.Error(strings.TrimRight(cString(string(text)), "\r\n"))
	} else if text, ok := table.RawGetString("ok").(lua.LString); ok {
		w.Status(cString(string(text)))
	} else if number, ok := table.RawGetString("double").(lua.LNumber); ok {
		w.Double(float64(number))
	} else if table.RawGetString("big_number") != lua.LNil || table.RawGetString("verbatim_string") != lua.LNil {
		m.host.Lack("big numbers and verbatim strings as a script's result")
		w.Null()
	} else if pairs, ok := table.RawGetString("map").(*lua.LTable); ok {
		keys := keysOf(pairs)
		w.Map(len(keys))
		for _, key := range keys {
			m.write(w, key, depth)
			m.write(w, pairs.RawGet(key), depth)
		}
	} else if set, ok := table.RawGetString("set").(*lua.LTable); ok {
		members := keysOf(set)
		w.Set(len(members))
		for _, member := range members {
			m.write(w, member, depth)
		}
	} else {
		length := sequenceLength(table)
		w.Array(length)
		for i := range length {
			m.write(w, table.RawGetInt(i+1), depth)
		}
	}
}

// keysOf is in the order of insertion. LTable.ForEach is in a map's order, which does not replay.
func keysOf(table *lua.LTable) (keys []lua.LValue) {
	for key, _ := table.Next(lua.LNil); key != lua.LNil; key, _ = table.Next(key) {
		keys = append(keys, key)
	}
	return keys
}
