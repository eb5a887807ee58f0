package simredis

import (
	"slices"

	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	lua "github.com/yuin/gopher-lua"
)

// lackingGlobals are in Redis's Lua and not in the simulator's.
var lackingGlobals = []string{"bit", "cmsgpack", "struct", "os", "coroutine", "loadstring", "load", "gcinfo"}

// furnish gives the machine Redis's globals. As in Redis, a script can change
// none of them, so nothing leaks to the next script, or to the next run.
func (m *machine) furnish() {
	l := m.state
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		open(l)
	}
	luajson.Loader(l)
	globals := l.G.Global
	globals.RawSetString("cjson", l.Get(-1))
	l.SetTop(0)
	for _, name := range []string{"dofile", "loadfile", "load", "loadstring", "module", "require", "print", "getfenv", "setfenv"} {
		globals.RawSetString(name, lua.LNil)
	}
	globals.RawSetString("redis", m.api())
	// Strings have the string library itself for their metatable.
	globals.RawGetString("string").(*lua.LTable).RawSetString("__metatable", lua.LFalse)
	for _, name := range []string{"redis", "table", "string", "math", "cjson"} {
		globals.RawSetString(name, readOnly(l, globals.RawGetString(name)))
	}
	m.sandbox = readOnly(l, globals)
	globals.RawSetString("server", globals.RawGetString("redis"))
	globals.RawSetString("_G", m.sandbox)

	builtin := func(name string) lua.LGFunction { return globals.RawGetString(name).(*lua.LFunction).GFunction }
	l.SetFuncs(globals, map[string]lua.LGFunction{
		"rawset": guardRawset(builtin("rawset")), "pcall": unwrapErrors(builtin("pcall")),
		"tostring": redisToString(builtin("tostring")), "tonumber": redisToNumber(builtin("tonumber")),
		concatOperand: returning(func(l *lua.LState) lua.LValue { return numberAsText(l.Get(1)) }),
	})
	l.SetMetatable(globals, l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": m.missingGlobal}))
}

func (m *machine) missingGlobal(l *lua.LState) int {
	name := l.Get(2).String()
	if slices.Contains(lackingGlobals, name) {
		m.node.lack(nil, "Lua's "+name)
	}
	l.RaiseError("Script attempted to access nonexistent global variable '%s'", name)
	return 0
}

const readOnlyMark = lua.LString("readonly")

func readOnly(l *lua.LState, table lua.LValue) *lua.LTable {
	view, guard := l.NewTable(), l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__newindex": refuseWrite})
	guard.RawSetString("__index", table)
	guard.RawSetString("__metatable", readOnlyMark)
	l.SetMetatable(view, guard)
	return view
}

func refuseWrite(l *lua.LState) int {
	l.RaiseError("Attempt to modify a readonly table")
	return 0
}

func guardRawset(rawset lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		if l.GetMetatable(l.Get(1)) == readOnlyMark {
			return refuseWrite(l)
		}
		return rawset(l)
	}
}

// unwrapErrors makes pcall give a failed redis.call's error as a string.
func unwrapErrors(pcall lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		results := pcall(l)
		if thrown, ok := l.Get(-1).(*lua.LTable); ok && results == 2 && l.Get(-2) == lua.LFalse {
			if text := thrown.RawGetString("err"); text != lua.LNil {
				l.Replace(-1, text)
			}
		}
		return results
	}
}
