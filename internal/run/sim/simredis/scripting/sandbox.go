package scripting

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// lackingNames are in Redis's Lua and not here.
var lackingNames = strings.Fields(`
	bit cmsgpack collectgarbage coroutine gcinfo getmetatable load loadstring os struct
	redis.acl_check_cmd redis.breakpoint redis.debug redis.set_repl redis.REPL_ALL redis.REPL_AOF redis.REPL_NONE
	redis.REPL_REPLICA redis.REPL_SLAVE
	string.dump string.gfind table.foreach table.foreachi table.maxn table.setn
	math.acos math.asin math.atan math.atan2 math.cos math.cosh math.deg math.exp math.frexp math.ldexp math.log
	math.log10 math.rad math.sin math.sinh math.tan math.tanh
	cjson._NAME cjson._VERSION cjson.decode_array_with_array_mt cjson.decode_invalid_numbers cjson.decode_max_depth
	cjson.encode_invalid_numbers cjson.encode_keep_buffer cjson.encode_max_depth cjson.encode_number_precision
	cjson.encode_sparse_array cjson.new`)

// furnish gives the machine Redis's globals. As in Redis, a script can change
// none of them, so nothing leaks to the next script, or to the next run.
func (m *machine) furnish() {
	lua.OpenBase(m.LState)
	m.SetTop(0)
	stock := m.G.Global
	m.G.Global = m.NewTable()
	globals := map[string]lua.LValue{
		"_VERSION": lua.LString("Lua 5.1"),
		"redis":    m.library("redis.", m.NewTable(), redisFunctions, redisConstants),
		"string":   m.library("string.", m.NewTable(), stringFunctions, nil),
		"table":    m.library("table.", m.NewTable(), tableFunctions, nil),
		"math":     m.library("math.", m.NewTable(), mathFunctions, mathConstants),
		"cjson":    m.library("cjson.", m.NewTable(), jsonFunctions, map[string]lua.LValue{"null": m.null}),
	}
	for _, name := range []string{"ipairs", "rawequal", "type"} {
		globals[name] = stock.RawGetString(name)
	}
	m.sandbox = m.library("", m.G.Global, baseFunctions, globals)
	m.G.Global.RawSetString("_G", m.sandbox)
	for operator, f := range operators {
		m.sandbox.RawSetString(operatorName(operator), m.function(f))
	}
	stringMethods := m.NewTable()
	stringMethods.RawSetString("__index", globals["string"])
	m.SetMetatable(lua.LString(""), stringMethods)
}

// library fills members, and returns a read-only view of it.
func (m *machine) library(prefix string, members *lua.LTable, functions map[string]builtin, values map[string]lua.LValue) *lua.LTable {
	for name, f := range functions {
		members.RawSetString(name, m.function(f))
	}
	for name, value := range values {
		members.RawSetString(name, value)
	}
	members.Metatable = m.wrap("__index", m.function(func(m *machine) int {
		name := prefix + m.Get(2).String()
		if slices.Contains(lackingNames, name) {
			m.lack("Lua's " + name)
		} else if prefix == "" {
			m.raise("Script attempted to access nonexistent global variable '%s'", name)
		}
		return 0
	}))
	view, guard := m.NewTable(), m.wrap("__index", members)
	guard.RawSetString("__newindex", m.function(refuseWrite))
	guard.RawSetString(viewMark, lua.LTrue)
	view.Metatable = guard
	return view
}

const viewMark = "(view)"

func isView(table *lua.LTable) bool {
	guard, ok := table.Metatable.(*lua.LTable)
	return ok && guard.RawGetString(viewMark) == lua.LTrue
}

func refuseWrite(m *machine) int { return m.raise("Attempt to modify a readonly table") }

// writable reads the first argument, which the builtin will change.
func (m *machine) writable() *lua.LTable {
	table := m.CheckTable(1)
	if isView(table) {
		m.Error(lua.LString("Attempt to modify a readonly table"), 0)
	}
	return table
}
