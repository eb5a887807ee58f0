package checker

import (
	"fmt"
	"math"
	"time"

	"github.com/lockbench/lockbench/history"
)

// checkUnits refuses a promise whose "until" and "t" are nearly the same moment
// in different units. Such a promise would seem to end at once, or never.
//
// On a clock that has just started, a long lease or a long pause can give the same
// ratio, so the larger number must be too large for that.
func (l *ledger) checkUnits(e *history.Event) error {
	const yearsSinceEpoch = 42 * 365 * 24 * time.Hour
	var (
		field, other string
		ratio        float64
	)
	switch {
	case l.Simulated || e.Until == history.UntilRelease:
		return nil
	case e.Until < l.time(0) && e.T > time.Hour:
		field, other, ratio = "until", "t", float64(e.T)/float64(e.Until)
	case e.Until > yearsSinceEpoch:
		field, other, ratio = "t", "until", float64(e.Until)/float64(e.T)
	default:
		return nil
	}
	for _, unit := range []string{"microseconds", "milliseconds", "seconds"} {
		if ratio /= 1000; math.Abs(ratio-1) < 0.01 {
			return fmt.Errorf("%q seems to be in %s, if %q is in nanoseconds: both must be whole nanoseconds", field, unit, other)
		}
	}
	return nil
}
