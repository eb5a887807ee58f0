package refusal

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// scriptCall matches a call whose command is a literal, with its subcommand if that is one too.
	scriptCall = regexp.MustCompile(`\b(?:redis|server)\s*\.\s*p?call\s*[(,]\s*['"](\w+)['"](?:\s*,\s*['"](\w+)['"])?`)
	// commentOrString matches strings too, since two hyphens inside one start no comment.
	commentOrString = regexp.MustCompile(`(?s)--\[=*\[.*?\]=*\]|--[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)
)

// refusesScript decides for the states that refuse only writes.
//
// Redis judges a script that starts with "#!" by its flags, before it runs. It lets
// any other script run until it calls a refused command, which is taken here to be
// every command that the text names.
func (c Code) refusesScript(script string) bool {
	if strings.HasPrefix(script, "#!") {
		line, _, _ := strings.Cut(script, "\n")
		flags := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r=,", r) })
		return !slices.Contains(flags, "no-writes") && (c != OOM || !slices.Contains(flags, "allow-oom"))
	}
	return slices.ContainsFunc(callsIn(script), func(call []string) bool {
		return c.refusesWrite(strings.ToUpper(call[1]), call[1:])
	})
}

// scanned holds the result of callsIn for each script, since a search asks at every command.
var scanned sync.Map

// callsIn returns the matches of scriptCall outside a script's comments.
func callsIn(script string) [][]string {
	if calls, ok := scanned.Load(script); ok {
		return calls.([][]string)
	}
	code := commentOrString.ReplaceAllStringFunc(script, func(text string) string {
		if text[0] == '-' {
			return " "
		}
		return text
	})
	calls := scriptCall.FindAllStringSubmatch(code, -1)
	scanned.Store(script, calls)
	return calls
}
