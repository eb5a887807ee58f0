package simredis

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// allowance is how a real server's reply may differ from the simulator's. Anything
// that is not listed here must be the same, byte for byte.
type allowance struct {
	// command is the step's name, and its subcommand's.
	command string
	// elapsed is how far the real clock is ahead, in milliseconds.
	elapsed   int64
	reference bool
}

func (w *twin) allowanceFor(args []string) allowance {
	a := allowance{elapsed: (time.Since(w.start) - (w.clock.now - w.began)).Milliseconds() + 2, reference: w.real.reference}
	if len(args) > 0 {
		a.command = strings.ToUpper(args[0])
	}
	if a.command == "CLIENT" && len(args) > 1 {
		a.command += " " + strings.ToUpper(args[1])
	}
	return a
}

// luaWords matches the errors of Lua and of cjson that the simulator words otherwise.
var luaWords = regexp.MustCompile(`attempt to|bad argument|Expected .* but found|'for' .* must be a number|table index is|Error compiling script`)

func (a allowance) same(simulated, actual resp.Value) bool {
	switch {
	case simulated.Kind != actual.Kind || simulated.Null != actual.Null || len(simulated.Items) != len(actual.Items):
		return false
	case a.command == "HELLO" && len(actual.Items) == 14:
		// A server has its own version, IDs and modules.
		for _, i := range []int{3, 7, 13} {
			actual.Items[i] = simulated.Items[i]
		}
		if !a.reference {
			actual.Items[1] = simulated.Items[1]
		}
	case a.command == "SMEMBERS" || a.command == "KEYS" || a.command == "SCAN":
		for _, v := range []resp.Value{simulated, actual} {
			slices.SortFunc(v.Items, func(a, b resp.Value) int { return bytes.Compare(a.Text, b.Text) })
		}
	case len(actual.Items) == 2 && string(actual.Items[0].Text) == "tracking-redir-broken":
		actual.Items[1] = simulated.Items[1]
	}
	return slices.EqualFunc(simulated.Items, actual.Items, a.same) && a.sameText(actual.Kind, string(simulated.Text), string(actual.Text))
}

func (a allowance) sameText(kind byte, simulated, actual string) bool {
	code := func(text string) string { return strings.Split(text, " ")[0] }
	switch {
	case simulated == actual:
		return true
	case kind == '-' && !a.reference:
		return code(simulated) == code(actual)
	case kind == ':':
		return a.sameInteger(simulated, actual)
	case luaWords.MatchString(actual):
		_, place, _ := strings.Cut(actual, " script: ")
		return (kind != '-' || code(simulated) == code(actual)) && strings.HasSuffix(simulated, place)
	case a.command == "INFO" || a.command == "CLIENT INFO":
		return a.hasFields(simulated, actual)
	}
	return false
}

func (a allowance) sameInteger(simulated, actual string) bool {
	s, _ := strconv.ParseInt(simulated, 10, 64)
	r, _ := strconv.ParseInt(actual, 10, 64)
	switch {
	case s <= 0 || r <= 0:
		return false
	case a.command == "CLIENT ID" || a.command == "CLIENT GETREDIR":
		return true
	case a.command == "TTL":
		// Each written case leaves a TTL at least 400 ms above the point where it rounds down.
		return s >= r && s-r <= (a.elapsed+600)/1000 || s > 1e7 && max(s-r, r-s) <= a.elapsed/1000+1
	case a.command == "EXPIRETIME":
		return max(s-r, r-s) <= a.elapsed/1000+1
	}
	timed := a.command == "PTTL" || a.command == "PEXPIRETIME" || strings.HasPrefix(a.command, "EVAL") && s == longTTL.Milliseconds()
	return timed && max(s-r, r-s) <= a.elapsed
}

// ownField matches the fields whose values are a server's own.
var ownField = regexp.MustCompile(`^(txt:)?(redis_version|run_id|server_time_usec|uptime_in_\w+|master_repl_offset|id|redir)[:=]`)

// hasFields checks that the simulator's fields are among the real server's.
func (a allowance) hasFields(simulated, actual string) bool {
	fields := strings.Fields(actual)
	return !slices.ContainsFunc(strings.Fields(simulated), func(field string) bool {
		name := ownField.FindString(field)
		return !slices.ContainsFunc(fields, func(other string) bool { return other == field || name != "" && strings.HasPrefix(other, name) })
	})
}
