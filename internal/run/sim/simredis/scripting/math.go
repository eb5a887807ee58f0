package scripting

import (
	"math"
	"math/big"

	lua "github.com/yuin/gopher-lua"
)

var mathConstants = map[string]lua.LValue{"huge": lua.LNumber(math.Inf(1)), "pi": lua.LNumber(math.Pi)}

var mathFunctions = map[string]builtin{
	"abs":        unary(math.Abs),
	"ceil":       unary(math.Ceil),
	"floor":      unary(math.Floor),
	"sqrt":       unary(math.Sqrt),
	"fmod":       binary(math.Mod),
	"mod":        binary(math.Mod),
	"pow":        binary(power),
	"max":        extreme(func(a, b float64) bool { return a > b }),
	"min":        extreme(func(a, b float64) bool { return a < b }),
	"modf":       splitFraction,
	"random":     random,
	"randomseed": func(m *machine) int { m.host.Random().seed(m.integer(1)); return 0 },
}

func unary(f func(float64) float64) builtin {
	return func(m *machine) int { return m.give(lua.LNumber(f(m.number(1)))) }
}

func binary(f func(a, b float64) float64) builtin {
	return func(m *machine) int { return m.give(lua.LNumber(f(m.number(1), m.number(2)))) }
}

func extreme(beats func(a, b float64) bool) builtin {
	return func(m *machine) int {
		best := m.number(1)
		for n := 2; n <= m.GetTop(); n++ {
			if number := m.number(n); beats(number, best) {
				best = number
			}
		}
		return m.give(lua.LNumber(best))
	}
}

func splitFraction(m *machine) int {
	whole, fraction := math.Modf(m.number(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return m.give(lua.LNumber(whole), lua.LNumber(fraction))
}

// power rounds a whole power only once, as C's pow does. Go's rounds at each multiplication.
func power(base, exponent float64) float64 {
	rough := math.Pow(base, exponent)
	if exponent != math.Trunc(exponent) || math.Abs(exponent) > 1100 || rough == 0 || math.IsInf(rough, 0) || math.IsNaN(base-base) {
		return rough
	}
	result, factor := big.NewFloat(1).SetPrec(256), big.NewFloat(base)
	for range int(math.Abs(exponent)) {
		if exponent > 0 {
			result.Mul(result, factor)
		} else {
			result.Quo(result, factor)
		}
	}
	rounded, _ := result.Float64()
	return rounded
}

// Random is POSIX's rand48, which Redis uses. The zero value is that of a new server.
type Random struct {
	seeded bool
	state  uint64
}

func (r *Random) seed(seed int) { *r = Random{true, uint64(uint32(seed))<<16 | 0x330E} }

func (r *Random) next() float64 {
	if !r.seeded {
		r.seed(0x1234ABCD)
	}
	r.state = (r.state*0x5DEECE66D + 0xB) % (1 << 48)
	return float64(r.state>>17%math.MaxInt32) / math.MaxInt32
}

func random(m *machine) int {
	fraction, least := m.host.Random().next(), 1
	switch m.GetTop() {
	case 0:
		return m.give(lua.LNumber(fraction))
	case 1:
	case 2:
		least = m.integer(1)
	default:
		m.raise("wrong number of arguments")
	}
	most := m.integer(m.GetTop())
	if most < least {
		m.badArgument(m.GetTop(), "interval is empty")
	}
	return m.give(lua.LNumber(math.Floor(fraction*float64(most-least+1)) + float64(least)))
}
