package simredis

import (
	"reflect"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// numberAsText writes a number as Redis's Lua does, to 14 digits. gopher-lua keeps
// them all, which would hide that tokens made from times in microseconds collide.
func numberAsText(value lua.LValue) lua.LValue {
	number, ok := value.(lua.LNumber)
	if !ok {
		return value
	}
	text := strconv.FormatFloat(float64(number), 'g', 14, 64)
	return lua.LString(strings.ToLower(strings.TrimPrefix(text, "+")))
}

func redisToString(tostring lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		l.Replace(1, numberAsText(l.CheckAny(1)))
		return tostring(l)
	}
}

// redisToNumber also reads an exponent that follows no decimal point, as in 1e+15.
func redisToNumber(tonumber lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		if text, ok := l.Get(1).(lua.LString); ok && l.GetTop() == 1 {
			if number, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
				l.Replace(1, lua.LNumber(number))
			}
		}
		return tonumber(l)
	}
}

// concatOperand is a global for numberAsText that no script can spell.
const concatOperand = "(operand)"

// routeConcats passes each operand of ".." in a syntax tree through numberAsText,
// since gopher-lua has no hook for that conversion.
func routeConcats(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			routeConcats(node.Index(i))
		}
	case reflect.Struct:
		for field, value := range node.Fields() {
			if field.IsExported() {
				routeConcats(value)
			}
		}
	case reflect.Interface:
		routeConcats(node.Elem())
	case reflect.Pointer:
		routeConcats(node.Elem())
		if concat, ok := reflect.TypeAssert[*ast.StringConcatOpExpr](node); ok {
			concat.Lhs, concat.Rhs = routed(concat.Lhs), routed(concat.Rhs)
		}
	}
}

func routed(operand ast.Expr) ast.Expr {
	call := &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: concatOperand}, Args: []ast.Expr{operand}, AdjustRet: true}
	call.SetLine(operand.Line())
	return call
}
