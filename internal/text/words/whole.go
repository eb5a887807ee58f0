package words

import (
	"math/big"
	"strconv"
	"strings"
)

// ParseWhole reads a whole decimal number however a program spelled it: 1000,
// 1000.0 or 1e3. It is exact: a fraction or an overflow gives false.
func ParseWhole(s string) (int64, bool) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, true
	}
	// The float is only a guard against exponents that would be costly to expand.
	if f, err := strconv.ParseFloat(s, 64); err != nil || len(s) > 64 || f > 1e19 || f < -1e19 {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(strings.Clone(s)) // The copy lets a caller keep s on its stack.
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}
