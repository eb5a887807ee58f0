package scripting

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// machine is the process's one Lua state. Building a state costs a hundred times
// more than running a lock's script.
type machine struct {
	mu sync.Mutex
	// LState is the thread that is running.
	*lua.LState
	// sandbox is the scripts' read-only view of the globals.
	sandbox *lua.LTable
	// null is cjson.null.
	null *lua.LUserData
	// onError notes in errorLine where a script failed.
	onError *lua.LFunction
	// threads has one for each depth of pcall, of which depth are in use.
	threads []*lua.LState
	depth   int

	// The rest belongs to the running script.
	host      Host
	resp3     bool
	steps     int
	errorLine int
	reply     []byte
}

var sharedMachine = sync.OnceValue(func() *machine {
	m := &machine{LState: lua.NewState(lua.Options{SkipOpenLibs: true})}
	m.null = m.NewUserData()
	m.onError = m.function(func(m *machine) int {
		for level := 1; level <= 3 && m.errorLine <= 0; level++ {
			m.errorLine = m.lineAt(level)
		}
		return 1
	})
	m.furnish()
	return m
})

// Run runs the script and writes its reply.
func (s *Script) Run(w *resp.Writer, host Host, keys, argv []string) {
	m := sharedMachine()
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.SetTop(0)
	m.host, m.resp3, m.steps, m.errorLine = host, false, 0, 0
	m.G.Global.RawSetString("KEYS", m.list(keys))
	m.G.Global.RawSetString("ARGV", m.list(argv))
	m.Push(s.function)
	err := m.PCall(0, 1, m.onError)
	if err == nil {
		m.write(w, m.Get(-1), 0)
		return
	}
	text := "ERR unknown error"
	switch thrown := m.thrown(err).(type) {
	case *lua.LTable:
		if message, ok := thrown.RawGetString("err").(lua.LString); ok {
			text = string(message)
		}
	default:
		text = "ERR " + m.describe(thrown)
	}
	if strings.ContainsAny(text, "\r\n") {
		host.Lack("a Lua error with a line break in it")
	}
	w.Error(fmt.Sprintf("%s script: %s, on @%s:%d.", cString(text), s.SHA, chunkName, m.errorLine))
}

// ownFailure matches gopher-lua's panics and limits, which Redis does not share.
var ownFailure = regexp.MustCompile(`^(runtime error|interface conversion): |(stack|registry) overflow$`)

// thrown returns an error's value.
func (m *machine) thrown(err error) lua.LValue {
	failure, _ := errors.AsType[*lua.ApiError](err)
	text, _ := failure.Object.(lua.LString)
	if ownFailure.MatchString(string(text)) {
		m.host.Lack("the means to run this script (" + string(text) + ")")
	}
	return failure.Object
}

// builtin is a function of a library. Its arguments are on the stack, and it returns
// how many results it has pushed.
type builtin func(*machine) int

func (m *machine) function(f builtin) *lua.LFunction {
	return m.NewFunction(func(*lua.LState) int { return f(m) })
}

func (m *machine) give(results ...lua.LValue) int {
	for _, result := range results {
		m.Push(result)
	}
	return len(results)
}

// lineAt is the line that a caller has reached, or not positive if it is a builtin.
func (m *machine) lineAt(level int) int {
	frame, ok := m.GetStack(level)
	if !ok {
		return 0
	}
	_, _ = m.GetInfo("l", frame, lua.LNil) // It fails only for an unknown letter.
	return frame.CurrentLine
}

// where starts an error message with the line that called the builtin.
func (m *machine) where() string {
	if line := m.lineAt(1); line > 0 {
		return fmt.Sprintf("%s:%d: ", chunkName, line)
	}
	return ""
}

// raise throws an error that names the caller's line. It does not return.
func (m *machine) raise(format string, args ...any) int {
	m.Error(lua.LString(m.where()+fmt.Sprintf(format, args...)), 0)
	return 0
}

// lack reports to the host and stops the script. It does not return.
func (m *machine) lack(what string) {
	m.host.Lack(what)
	m.raise("the simulator lacks %s", what)
}

// cString cuts text where C's string functions would.
func cString(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
