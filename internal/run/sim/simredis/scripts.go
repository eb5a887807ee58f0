package simredis

import (
	"crypto/sha1"
	"encoding/hex"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/redcon"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

type script struct {
	sha      string
	function *lua.LFunction
}

// compiled holds every script that the process has seen, by its source.
var compiled sync.Map

func digest(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (n *Node) load(source string) (*script, error) {
	cached, ok := compiled.Load(source)
	if !ok {
		chunk, err := parse.Parse(strings.NewReader(source), "user_script")
		if err != nil {
			return nil, err
		}
		routeConcats(reflect.ValueOf(chunk))
		proto, err := lua.Compile(chunk, "user_script")
		if err != nil {
			return nil, err
		}
		proto.IsVarArg &^= lua.VarArgNeedsArg // Otherwise each call builds an "arg" table.
		cached = &script{digest(source), &lua.LFunction{Proto: proto, Env: sharedMachine().sandbox}}
		compiled.Store(source, cached)
	}
	s := cached.(*script)
	n.scripts[s.sha] = s
	return s, nil
}

func appendCompileError(out []byte, err error) []byte {
	return redcon.AppendError(out, "ERR Error compiling script (new function): "+err.Error())
}

func (n *Node) eval(out []byte, args []string) []byte {
	if len(args) < 3 {
		return appendArityError(out, args[0])
	}
	keys, err := strconv.Atoi(args[2])
	if err != nil || keys < 0 || keys > len(args)-3 {
		return redcon.AppendError(out, "ERR Number of keys can't be greater than number of args")
	}
	var s *script
	if !strings.HasPrefix(args[0], "EVALSHA") {
		if s, err = n.load(args[1]); err != nil {
			return appendCompileError(out, err)
		}
	} else if s = n.scripts[strings.ToLower(args[1])]; s == nil {
		return redcon.AppendError(out, "NOSCRIPT No matching script. Please use EVAL.")
	}
	return runLua(out, n, s, args[3:3+keys], args[3+keys:])
}

func (n *Node) scriptCommand(out []byte, args []string) []byte {
	switch subcommand := strings.ToUpper(strings.Join(args[1:min(2, len(args))], "")); {
	case subcommand == "LOAD" && len(args) == 3:
		s, err := n.load(args[2])
		if err != nil {
			return appendCompileError(out, err)
		}
		return redcon.AppendBulkString(out, s.sha)
	case subcommand == "EXISTS":
		out = redcon.AppendArray(out, len(args)-2)
		for _, sha := range args[2:] {
			var exists int64
			if n.scripts[strings.ToLower(sha)] != nil {
				exists = 1
			}
			out = redcon.AppendInt(out, exists)
		}
		return out
	case subcommand == "FLUSH":
		clear(n.scripts)
		return redcon.AppendOK(out)
	default:
		return n.lack(out, "SCRIPT "+subcommand)
	}
}
