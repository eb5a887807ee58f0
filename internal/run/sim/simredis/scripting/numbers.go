package scripting

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// numeral matches what C's strtod reads.
var numeral = regexp.MustCompile(`^(?i)[+-]?(?:0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[+-]?\d+)?|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)`)

const whitespace = " \t\n\v\f\r"

// readNumeral reads the number at the start of text, and returns its length or 0.
func readNumeral(text string) (number float64, length int) {
	text = strings.ToLower(numeral.FindString(text))
	length = len(text)
	if strings.HasSuffix(text, "nan") {
		return math.NaN(), length
	} else if strings.Contains(text, "x") && !strings.Contains(text, "p") {
		text += "p0" // Go insists on an exponent.
	}
	number, _ = strconv.ParseFloat(text, 64) // It gives infinity for too large a number, as C does.
	return number, length
}

func parseNumber(text string) (float64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n != 0 {
		return float64(n), true
	}
	text = strings.Trim(cString(text), whitespace)
	number, length := readNumeral(text)
	return number, length > 0 && length == len(text)
}

func (m *machine) asNumber(value lua.LValue) (float64, bool) {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value), true
	case lua.LString:
		return parseNumber(string(value))
	}
	return 0, false
}

// asText keeps 14 digits of a number, as Lua does. gopher-lua keeps them all, which
// would hide that tokens made from times in microseconds collide.
func (m *machine) asText(value lua.LValue) (string, bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		number := float64(value)
		if math.IsNaN(number) {
			m.host.Lack("NaN as text, whose sign depends on the processor")
		} else if math.IsInf(number, 0) {
			return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(number, 'g', -1, 64), "+")), true
		}
		return strconv.FormatFloat(number, 'g', 14, 64), true
	}
	return "", false
}

// asInt64 drops the fraction.
func (m *machine) asInt64(number float64) int64 {
	if !(number >= math.MinInt64 && number < math.MaxInt64) {
		m.host.Lack("a Lua number beyond 64 bits as an integer, whose value depends on the processor")
		return 0
	}
	return int64(number)
}

// describe is Lua's tostring.
func (m *machine) describe(value lua.LValue) string {
	switch text, ok := m.asText(value); {
	case ok:
		return text
	case value == m.null:
		return "userdata: (nil)"
	case value.Type() == lua.LTNil || value.Type() == lua.LTBool:
		return value.String()
	}
	m.host.Lack("the address of a Lua " + value.Type().String())
	return value.Type().String()
}

func toNumber(m *machine) int {
	base := m.integerOr(2, 10)
	if base == 10 {
		if number, ok := m.asNumber(m.CheckAny(1)); ok {
			return m.give(lua.LNumber(number))
		}
		return m.give(lua.LNil)
	}
	text := strings.Trim(m.text(1), whitespace)
	if base < 2 || base > 36 {
		m.badArgument(2, "base out of range")
	}
	n, err := strconv.ParseUint(text, base, 64)
	if err == nil {
		return m.give(lua.LNumber(n))
	} else if strings.ContainsAny(text, "+-xX\x00") || n != 0 {
		m.lack("Lua's tonumber with a base, for a sign, a prefix or more than 64 bits")
	}
	return m.give(lua.LNil)
}
