package scripting

import (
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/pm"
)

// comparedPattern matches the patterns that package pm reads as Lua does. It leaves
// out %b, %f, back-references, position captures, and malformed patterns.
var comparedPattern = func() *regexp.Regexp {
	const (
		escape = `%[acdlpsuwxACDLPSUWX[:punct:] ]`
		set    = `\[(?:\^|[^-^%\]\x00]|` + escape + `|\w-\w)(?:` + escape + `|\w-\w|[^-%\]\x00])*-?\]`
		item   = `(?:(?:` + escape + `|` + set + `|[^-*+?^$()%[\]\x00])[-*+?]?)`
	)
	return regexp.MustCompile(`^\^?(?:` + item + `|\((?:` + item + `|\(` + item + `+\))+\))*\$?$`)
}()

// match is a pattern's match in a subject.
type match struct {
	start, end int
	captures   []lua.LValue
}

// results are the captures, or the whole match if the pattern has none.
func (found match) results(subject string) []lua.LValue {
	if len(found.captures) == 0 {
		return []lua.LValue{lua.LString(subject[found.start:found.end])}
	}
	return found.captures
}

// matches finds at most limit matches from an offset, or all if limit is -1.
func (m *machine) matches(subject, pattern string, offset, limit int) (all []match) {
	found, err := pm.Find(pattern, []byte(subject), offset, limit)
	if err != nil || !comparedPattern.MatchString(pattern) {
		m.lack("the Lua pattern " + pattern)
	}
	for _, data := range found {
		next := match{start: data.Capture(0), end: data.Capture(1)}
		for i := 2; i < data.CaptureLength(); i += 2 {
			next.captures = append(next.captures, lua.LString(subject[data.Capture(i):data.Capture(i+1)]))
		}
		all = append(all, next)
	}
	return all
}

// search reads the arguments of string.find and string.match.
func (m *machine) search() (subject, pattern string, offset int) {
	subject, pattern = m.text(1), m.text(2)
	return subject, pattern, min(max(position(subject, m.integerOr(3, 1))-1, 0), len(subject))
}

func find(m *machine) int {
	subject, pattern, offset := m.search()
	if lua.LVAsBool(m.Get(4)) || !strings.ContainsAny(cString(pattern), "^$*+?.([%-") {
		if i := strings.Index(subject[offset:], pattern); i >= 0 {
			return m.give(lua.LNumber(offset+i+1), lua.LNumber(offset+i+len(pattern)))
		}
	} else if found := m.matches(subject, pattern, offset, 1); found != nil {
		return m.give(lua.LNumber(found[0].start+1), lua.LNumber(found[0].end)) + m.give(found[0].captures...)
	}
	return m.give(lua.LNil)
}

func matchFirst(m *machine) int {
	subject, pattern, offset := m.search()
	if found := m.matches(subject, pattern, offset, 1); found != nil {
		return m.give(found[0].results(subject)...)
	}
	return m.give(lua.LNil)
}

func matchAll(m *machine) int {
	subject, pattern := m.text(1), m.text(2)
	if strings.HasPrefix(pattern, "^") {
		pattern = "%" + pattern // Here it is no anchor.
	}
	found := m.matches(subject, pattern, 0, -1)
	return m.give(m.function(func(m *machine) int {
		if len(found) == 0 {
			return 0
		}
		next := found[0]
		found = found[1:]
		return m.give(next.results(subject)...)
	}))
}

func substitute(m *machine) int {
	subject, pattern := m.text(1), m.text(2)
	m.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	found := m.matches(subject, pattern, 0, -1)
	found = found[:min(max(m.integerOr(4, len(found)), 0), len(found))]
	var result strings.Builder
	done := 0
	for _, next := range found {
		result.WriteString(subject[done:next.start] + m.replacement(subject, next))
		done = next.end
	}
	return m.give(lua.LString(result.String()+subject[done:]), lua.LNumber(len(found)))
}

var replacementEscape = regexp.MustCompile(`(?s)%.?`)

func (m *machine) replacement(subject string, found match) string {
	whole, results := subject[found.start:found.end], found.results(subject)
	var value lua.LValue
	switch source := m.Get(3).(type) {
	case *lua.LTable:
		value = m.GetTable(source, results[0])
	case *lua.LFunction:
		value = m.apply(source, results...)
	default:
		return replacementEscape.ReplaceAllStringFunc(m.text(3), func(escape string) string {
			switch {
			case escape == "%":
				return "\x00"
			case escape == "%0":
				return whole
			case escape[1] < '0' || escape[1] > '9':
				return escape[1:]
			case int(escape[1]-'0') > len(results):
				m.raise("invalid capture index")
			}
			return results[escape[1]-'1'].String()
		})
	}
	text, ok := m.asText(value)
	if lua.LVIsFalse(value) {
		return whole
	} else if !ok {
		m.raise("invalid replacement value (a %s)", value.Type())
	}
	return text
}
