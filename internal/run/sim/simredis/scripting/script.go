// Package scripting runs Lua scripts as Redis 8 does.
//
// gopher-lua parses and executes them. Its arithmetic and its libraries differ from
// Lua 5.1's in ways that matter to a lock, such as how many digits a number keeps
// when it becomes text, so this package has its own. A script that needs anything
// else is reported to its Host.
package scripting

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// Host is the server that a script runs in.
type Host interface {
	// Call runs a command and returns w's Out with the reply appended.
	Call(w resp.Writer, args []string) []byte
	// Lack reports something that Redis's Lua has and this package does not.
	Lack(what string)
	// Random returns the state of math.random, which lasts from one script to the next.
	Random() *Random
}

// Script is a compiled script.
type Script struct {
	SHA string
	// A script that starts with "#!lua" is either ReadOnly or DeclaresWrites. Any other is neither.
	ReadOnly, DeclaresWrites bool

	function *lua.LFunction
}

// Lacking is the error for a script that Redis may compile and this package cannot.
type Lacking string

func (what Lacking) Error() string { return string(what) }

// chunkName is what error messages call a script.
const chunkName = "user_script"

// compiled holds every script that the process has seen, by its source.
var compiled sync.Map

// Compile returns a script, or else Lacking or the text of an error reply.
func Compile(source string) (*Script, error) {
	if cached, ok := compiled.Load(source); ok {
		return cached.(*Script), nil
	}
	s := &Script{SHA: digest(source)}
	body, err := s.readShebang(source)
	if err != nil {
		return nil, err
	}
	proto, err := compileBody(body)
	if err != nil {
		return nil, err
	}
	proto.IsVarArg &^= lua.VarArgNeedsArg // Otherwise each call builds an "arg" table.
	s.function = &lua.LFunction{Proto: proto, Env: sharedMachine().sandbox}
	compiled.Store(source, s)
	return s, nil
}

func compileBody(body string) (proto *lua.FunctionProto, err error) {
	chunk, err := parse.Parse(strings.NewReader(body), chunkName)
	if err == nil {
		if err = rewrite(chunk); err != nil {
			return nil, err
		}
		proto, err = lua.Compile(chunk, chunkName)
	}
	switch {
	case err == nil:
		return proto, nil
	case strings.Contains(body, "goto"):
		return nil, errGoto
	}
	return nil, errors.New("ERR Error compiling script (new function): " + err.Error())
}

// errGoto is for a keyword of gopher-lua's that is an ordinary name in Lua 5.1.
const errGoto Lacking = "Lua with the word goto"

// readShebang returns the source without its "#!" line, but with the same line numbers.
func (s *Script) readShebang(source string) (body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return source, nil
	}
	line, _, found := strings.Cut(source, "\n")
	words := strings.Fields(line)
	if !found {
		return "", errors.New("ERR Invalid script shebang")
	} else if words[0] != "#!lua" {
		return "", errors.New("ERR Unexpected engine in script shebang: " + words[0])
	}
	for _, option := range words[1:] {
		flags, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return "", errors.New("ERR Unknown lua shebang option: " + option)
		} else if flags == "" {
			continue
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				s.ReadOnly = true
			case "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys":
			default:
				return "", errors.New("ERR Unexpected flag in script shebang: " + flag)
			}
		}
	}
	s.DeclaresWrites = !s.ReadOnly
	return source[len(line):], nil
}

func digest(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}
