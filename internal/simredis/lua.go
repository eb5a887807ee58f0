package simredis

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	"github.com/tidwall/redcon"
	lua "github.com/yuin/gopher-lua"
)

// machine is the process's one Lua state. Building a state costs a hundred times
// more than running a lock's script.
type machine struct {
	mu    sync.Mutex
	state *lua.LState
	// sandbox is the scripts' view of the globals. As in Redis, they cannot
	// assign to it, so nothing leaks from one script to the next.
	sandbox *lua.LTable
	node    *Node
	reply   []byte
}

var sharedMachine = sync.OnceValue(newMachine)

func newMachine() *machine {
	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	m := &machine{state: l, sandbox: l.NewTable()}
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		open(l)
	}
	luajson.Loader(l)
	globals := l.G.Global
	globals.RawSetString("cjson", l.Get(-1))
	l.SetTop(0)
	for _, name := range []string{"_G", "dofile", "loadfile", "load", "loadstring", "module", "require", "print", "getfenv", "setfenv"} {
		globals.RawSetString(name, lua.LNil)
	}
	api := m.api()
	globals.RawSetString("redis", api)
	globals.RawSetString("server", api)
	l.SetMetatable(globals, l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": m.missingGlobal}))

	guard := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__newindex": func(l *lua.LState) int {
		l.RaiseError("Attempt to modify a readonly table")
		return 0
	}})
	guard.RawSetString("__index", globals)
	l.SetMetatable(m.sandbox, guard)
	return m
}

func (m *machine) missingGlobal(l *lua.LState) int {
	name := l.Get(2).String()
	if name == "bit" || name == "cmsgpack" || name == "struct" || name == "os" || name == "coroutine" || name == "loadstring" {
		m.node.lack(nil, "Lua's "+name)
	}
	l.RaiseError("Script attempted to access nonexistent global variable '%s'", name)
	return 0
}

func (m *machine) api() *lua.LTable {
	l := m.state
	returning := func(value func(*lua.LState) lua.LValue) lua.LGFunction {
		return func(l *lua.LState) int {
			l.Push(value(l))
			return 1
		}
	}
	api := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"call":               returning(func(l *lua.LState) lua.LValue { return m.call(l, true) }),
		"pcall":              returning(func(l *lua.LState) lua.LValue { return m.call(l, false) }),
		"status_reply":       returning(func(l *lua.LState) lua.LValue { return wrap(l, "ok", l.CheckString(1)) }),
		"error_reply":        returning(func(l *lua.LState) lua.LValue { return wrap(l, "err", l.CheckString(1)) }),
		"sha1hex":            returning(func(l *lua.LState) lua.LValue { return lua.LString(digest(l.CheckString(1))) }),
		"replicate_commands": returning(func(*lua.LState) lua.LValue { return lua.LTrue }),
		"log":                func(*lua.LState) int { return 0 },
	})
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		api.RawSetString(name, lua.LNumber(level))
	}
	l.SetMetatable(api, l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": returning(func(l *lua.LState) lua.LValue {
		m.node.lack(nil, "Lua's redis."+l.Get(2).String())
		return lua.LNil
	})}))
	return api
}

func runLua(out []byte, n *Node, s *script, keys, argv []string) []byte {
	m := sharedMachine()
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.state
	defer l.SetTop(0)
	m.node = n
	m.sandbox.RawSetString("KEYS", list(l, keys))
	m.sandbox.RawSetString("ARGV", list(l, argv))
	function := l.NewFunctionFromProto(s.proto)
	function.Env = m.sandbox
	l.Push(function)
	err := l.PCall(0, 1, nil)
	if err == nil {
		return appendValue(out, l.Get(-1))
	}
	if thrown, ok := errors.AsType[*lua.ApiError](err); ok {
		if thrown.Object.Type() == lua.LTTable {
			return appendValue(out, thrown.Object)
		}
		return redcon.AppendError(out, "ERR "+thrown.Object.String())
	}
	return redcon.AppendError(out, "ERR "+err.Error())
}

func (m *machine) call(l *lua.LState, raise bool) lua.LValue {
	args := make([]string, l.GetTop())
	for i := range args {
		switch arg := l.Get(i + 1).(type) {
		case lua.LString:
			args[i] = string(arg)
		case lua.LNumber:
			args[i] = strconv.FormatFloat(float64(arg), 'g', 17, 64)
		default:
			l.RaiseError("Lua redis lib command arguments must be strings or integers")
		}
	}
	if len(args) == 0 {
		l.RaiseError("Please specify at least one argument for this redis lib call")
	}
	switch args[0] = upper(args[0]); args[0] {
	case "MULTI", "EXEC", "DISCARD", "WATCH", "UNWATCH", "SUBSCRIBE", "PSUBSCRIBE", "EVAL", "EVALSHA", "SCRIPT":
		l.RaiseError("This Redis command is not allowed from script")
	}
	m.reply = m.node.run(m.reply[:0], m.node.internal, args)
	_, reply := redcon.ReadNextRESP(m.reply)
	value := luaValue(l, reply)
	if raise && reply.Type == redcon.Error {
		l.Error(value, 0)
	}
	return value
}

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

func appendValue(out []byte, value lua.LValue) []byte {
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
		}
		length := 0
		for value.RawGetInt(length+1) != lua.LNil {
			length++
		}
		out = redcon.AppendArray(out, length)
		for i := range length {
			out = appendValue(out, value.RawGetInt(i+1))
		}
		return out
	}
	return redcon.AppendNull(out)
}
