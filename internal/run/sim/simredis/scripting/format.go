package scripting

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive captures the flags, width, precision and conversion of one of string.format's directives.
var directive = regexp.MustCompile(`(?s)%([-+ #0]{0,5})(\d{0,2})(\.\d{0,2})?(.?)`)

func format(m *machine) int {
	argument := 1
	return m.give(lua.LString(directive.ReplaceAllStringFunc(m.text(1), func(whole string) string {
		if whole == "%%" {
			return "%"
		}
		argument++
		m.CheckAny(argument)
		parts := directive.FindStringSubmatch(whole)
		return m.formatOne(argument, parts[1], parts[2], parts[3], parts[4])
	})))
}

// formatOne uses package fmt where that agrees with C's printf.
func (m *machine) formatOne(n int, flags, width, precision, conversion string) string {
	spec, agrees := "%"+flags+width+precision, !strings.Contains(flags, "#")
	var text string
	switch conversion {
	case "d", "i":
		text, agrees = fmt.Sprintf(spec+"d", m.asInt64(m.number(n))), agrees && precision == ""
	case "u", "o", "x", "X":
		number := m.asInt64(m.number(n))
		text = fmt.Sprintf(spec+strings.Replace(conversion, "u", "d", 1), number)
		agrees = agrees && number >= 0 && precision == "" && !strings.ContainsAny(flags, "+ ")
	case "e", "E", "f", "g", "G":
		if precision == "" {
			spec += ".6"
		}
		number := m.number(n)
		text, agrees = fmt.Sprintf(spec+conversion, number), agrees && !math.IsInf(number, 0) && !math.IsNaN(number)
	case "c":
		text = string([]byte{byte(m.integer(n))})
		agrees = spec == "%" && text != "\x00"
	case "q":
		text = `"` + quoter.Replace(m.text(n)) + `"`
	case "s":
		text = padded(m.text(n), flags, width, precision)
	default:
		m.raise("invalid option '%%%s' to 'format'", conversion)
	}
	if !agrees {
		m.lack("Lua's string.format with " + spec + conversion + " for this value")
	}
	return text
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// padded counts bytes, where package fmt counts characters. Lua passes only a short
// string through printf, which ends it at a zero byte.
func padded(text, flags, width, precision string) string {
	if precision == "" && len(text) >= 100 {
		return text
	}
	if text = cString(text); precision != "" {
		limit, _ := strconv.Atoi(precision[1:]) // No digits mean 0.
		text = text[:min(limit, len(text))]
	}
	columns, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(columns-len(text), 0))
	if strings.Contains(flags, "-") {
		return text + padding
	}
	return padding + text
}
