package simredis

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/redcon"
	lua "github.com/yuin/gopher-lua"
)

// machine is the process's one Lua state. Building a state costs a hundred times
// more than running a lock's script.
type machine struct {
	mu    sync.Mutex
	state *lua.LState
	// sandbox is the scripts' read-only view of the globals.
	sandbox *lua.LTable
	node    *Node
	reply   []byte
}

var sharedMachine = sync.OnceValue(func() *machine {
	m := &machine{state: lua.NewState(lua.Options{SkipOpenLibs: true})}
	m.furnish()
	return m
})

// returning adapts a function of one result.
func returning(value func(*lua.LState) lua.LValue) lua.LGFunction {
	return func(l *lua.LState) int {
		l.Push(value(l))
		return 1
	}
}

// api is the table that scripts know as "redis".
func (m *machine) api() *lua.LTable {
	l := m.state
	api := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"call":               returning(func(l *lua.LState) lua.LValue { return m.call(l, true) }),
		"pcall":              returning(func(l *lua.LState) lua.LValue { return m.call(l, false) }),
		"status_reply":       returning(func(l *lua.LState) lua.LValue { return wrap(l, "ok", l.CheckString(1)) }),
		"error_reply":        returning(errorReply),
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

// errorReply takes the first of several words for the error's code.
func errorReply(l *lua.LState) lua.LValue {
	text := strings.TrimPrefix(l.CheckString(1), "-")
	if !strings.Contains(text, " ") {
		text = "ERR " + text
	}
	return wrap(l, "err", text)
}

func runLua(out []byte, n *Node, s *script, keys, argv []string) []byte {
	m := sharedMachine()
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.state
	defer l.SetTop(0)
	m.node = n
	l.G.Global.RawSetString("KEYS", list(l, keys))
	l.G.Global.RawSetString("ARGV", list(l, argv))
	l.Push(s.function)
	err := l.PCall(0, 1, nil)
	if err == nil {
		return appendValue(out, l.Get(-1), 0)
	}
	if thrown, ok := errors.AsType[*lua.ApiError](err); ok {
		if thrown.Object.Type() == lua.LTTable {
			return appendValue(out, thrown.Object, 0)
		}
		return redcon.AppendError(out, "ERR "+thrown.Object.String())
	}
	return redcon.AppendError(out, "ERR "+err.Error())
}

func (m *machine) call(l *lua.LState, raise bool) lua.LValue {
	if args, problem := commandOf(l); problem != "" {
		m.reply = redcon.AppendError(m.reply[:0], "ERR "+problem)
	} else {
		m.reply = m.node.run(m.reply[:0], m.node.internal, args)
	}
	_, reply := redcon.ReadNextRESP(m.reply)
	value := luaValue(l, reply)
	if raise && reply.Type == redcon.Error {
		l.Error(value, 0)
	}
	return value
}

// commandOf reads the arguments of redis.call.
func commandOf(l *lua.LState) (args []string, problem string) {
	args = make([]string, l.GetTop())
	for i := range args {
		switch arg := l.Get(i + 1).(type) {
		case lua.LString:
			args[i] = string(arg)
		case lua.LNumber:
			args[i] = strconv.FormatFloat(float64(arg), 'g', 17, 64)
		default:
			return nil, "Lua redis lib command arguments must be strings or integers"
		}
	}
	if len(args) == 0 {
		return nil, "Please specify at least one argument for this redis lib call"
	}
	switch args[0] = upper(args[0]); args[0] {
	case "MULTI", "EXEC", "DISCARD", "WATCH", "UNWATCH", "SUBSCRIBE", "PSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE",
		"EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "SCRIPT":
		return nil, "This Redis command is not allowed from script"
	}
	return args, ""
}
