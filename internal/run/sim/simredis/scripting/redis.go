package scripting

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// Version is the Redis that the simulator was compared with.
const Version = "8.8.0"

var redisConstants = map[string]lua.LValue{
	"LOG_DEBUG": lua.LNumber(0), "LOG_VERBOSE": lua.LNumber(1), "LOG_NOTICE": lua.LNumber(2), "LOG_WARNING": lua.LNumber(3),
	"REDIS_VERSION": lua.LString(Version), "REDIS_VERSION_NUM": lua.LNumber(0x08_08_00),
}

var redisFunctions = map[string]builtin{
	"call":               func(m *machine) int { return m.callRedis(true) },
	"pcall":              func(m *machine) int { return m.callRedis(false) },
	"status_reply":       replyMaker("ok", func(text string) string { return text }),
	"error_reply":        replyMaker("err", withErrorCode),
	"sha1hex":            sha1Hex,
	"setresp":            setProtocol,
	"log":                writeLog,
	"replicate_commands": func(m *machine) int { return m.give(lua.LTrue) },
}

// fail throws an error as the redis library does, in a table. It does not return.
func (m *machine) fail(problem string) { m.Error(m.wrap("err", lua.LString("ERR "+problem)), 0) }

func (m *machine) callRedis(raise bool) int {
	w := resp.Writer{Out: m.reply[:0], RESP3: m.resp3}
	if args, problem := m.command(); problem != "" {
		w.Error("ERR " + problem)
		m.reply = w.Out
	} else {
		m.reply = m.host.Call(w, args)
	}
	reply, _, _ := resp.Read(m.reply)
	value := m.read(reply)
	if raise && reply.Kind == '-' {
		m.Error(value, 0)
	}
	return m.give(value)
}

// command reads the arguments of redis.call. Unlike tostring, it keeps all of a number's digits.
func (m *machine) command() (args []string, problem string) {
	args = make([]string, m.GetTop())
	for i := range args {
		switch arg := m.Get(i + 1).(type) {
		case lua.LString:
			args[i] = string(arg)
		case lua.LNumber:
			if args[i] = resp.FormatDouble(float64(arg)); args[i] == "-0" {
				args[i] = "0"
			} else if args[i] == "nan" {
				args[i] = m.describe(arg)
			}
		default:
			return nil, "Lua redis lib command arguments must be strings or integers"
		}
	}
	if len(args) == 0 {
		return nil, "Please specify at least one argument for this redis lib call"
	}
	return args, ""
}

func replyMaker(field string, prepare func(string) string) builtin {
	return func(m *machine) int {
		text, ok := m.Get(1).(lua.LString)
		if !ok || m.GetTop() != 1 {
			return m.give(m.wrap("err", lua.LString("ERR wrong number or type of arguments")))
		}
		return m.give(m.wrap(field, lua.LString(prepare(string(text)))))
	}
}

// withErrorCode takes the first of several words for the error's code.
func withErrorCode(text string) string {
	code, message, found := strings.Cut(strings.TrimPrefix(cString(text), "-"), " ")
	if !found {
		code, message = "ERR", code
	}
	return code + " " + strings.Trim(message, "\r\n")
}

func sha1Hex(m *machine) int {
	if m.GetTop() != 1 {
		m.fail("wrong number of arguments")
	}
	text, _ := m.asText(m.Get(1))
	return m.give(lua.LString(digest(text)))
}

func setProtocol(m *machine) int {
	if m.GetTop() != 1 {
		m.fail("redis.setresp() requires one argument.")
	}
	number, _ := m.asNumber(m.Get(1))
	if !(number >= 2 && number < 4) {
		m.fail("RESP version must be 2 or 3.")
	}
	m.resp3 = number >= 3
	return 0
}

// writeLog checks its arguments, and drops the message.
func writeLog(m *machine) int {
	switch level, ok := m.asNumber(m.Get(1)); {
	case m.GetTop() < 2:
		m.fail("redis.log() requires two arguments or more.")
	case !ok:
		m.fail("First argument must be a number (log level).")
	case !(level > -1 && level < 4):
		m.fail("Invalid log level.")
	}
	return 0
}
