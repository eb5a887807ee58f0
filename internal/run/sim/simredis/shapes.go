package simredis

import (
	"math"
	"regexp"
	"strings"
	"sync"
)

var (
	// decimal matches the numbers that Go and Redis both read, and read alike.
	decimal = regexp.MustCompile(`^[+-]?(?:(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d\d?)?|inf)$`)
	keyword = regexp.MustCompile(`^[A-Za-z]{2,10}$`)
	word    = regexp.MustCompile(`[A-Za-z]+`)
)

// argumentKinds are the words of a shape, each with the tokens that it accepts.
var argumentKinds = map[string]string{
	"any":   `\S+`,
	"pos":   `1`,
	"nat":   `[01]`,
	"int":   `-?[01]`,
	"float": `-?[01]|0\.5`,
	"bound": `-?[01]|\(?0\.5`,
}

// token stands for an argument when it is matched against a shape: a keyword in upper
// case, or one example of the argument's kind of number.
func token(arg string) string {
	switch n, err := parseInt(arg); {
	case err == nil && (n > math.MaxInt32 || n < -math.MaxInt32):
		return "0.5" // miniredis's arithmetic on so large an index can overflow.
	case err == nil && n > 0:
		return "1"
	case err == nil && n < 0:
		return "-1"
	case err == nil:
		return "0"
	case decimal.MatchString(arg):
		return "0.5"
	case strings.HasPrefix(arg, "(") && decimal.MatchString(arg[1:]):
		return "(0.5"
	case keyword.MatchString(arg):
		return strings.ToUpper(arg)
	}
	return "text"
}

// shaped limits a command to the arguments that have been compared with a real server.
// miniredis accepts some that Redis rejects, and rejects some that Redis accepts.
//
// shape is a regular expression over whole arguments, made of keywords and argumentKinds.
func shaped(shape string, run func(*call) error) func(*call) error {
	compiled := sync.OnceValue(func() *regexp.Regexp {
		expanded := word.ReplaceAllStringFunc(shape, func(w string) string {
			if tokens, ok := argumentKinds[w]; ok {
				w = tokens
			}
			return `(?:(?:` + w + `)\x20)`
		})
		return regexp.MustCompile("^(?:" + strings.ReplaceAll(expanded, " ", "") + ")$")
	})
	return func(c *call) error {
		var tokens strings.Builder
		for _, arg := range c.args[1:] {
			tokens.WriteString(token(arg) + " ")
		}
		if !compiled().MatchString(tokens.String()) {
			return lacking(c.args[0] + " with the arguments " + strings.Join(c.args[1:min(len(c.args), 10)], " "))
		}
		return run(c)
	}
}
