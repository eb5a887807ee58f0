package results

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockbench/lockbench/checker"
)

// Axis is a field that was varied, with its values.
type Axis struct {
	Field  string
	Values []string
}

// Axes lists the fields that were varied. Values that are amounts are in rising order.
func (r *Results) Axes() []Axis {
	var axes []Axis
	for _, p := range r.Cells[0].Params {
		values := r.distinct(func(c *Cell) string { return c.Param(p.Field) })
		slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(Amount(a), Amount(b)) })
		axes = append(axes, Axis{p.Field, values})
	}
	return axes
}

// Amount reads a duration in seconds, or a number. Anything else, such as
// "forever", comes after them all.
func Amount(value string) float64 {
	value = strings.TrimSuffix(strings.NewReplacer(" ", "", "_", "").Replace(value), "/s")
	if d, err := time.ParseDuration(value); err == nil {
		return d.Seconds()
	}
	number, percent := strings.CutSuffix(value, "%")
	f, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.Inf(1)
	} else if percent {
		return f / 100
	}
	return f
}

// Param returns the cell's value for a field that was varied, or "".
func (c *Cell) Param(field string) string {
	if i := slices.IndexFunc(c.Params, func(p Param) bool { return p.Field == field }); i >= 0 {
		return c.Params[i].Value
	}
	return ""
}

// Rate is a share from 0 to 1, with its 95% confidence interval.
type Rate struct{ Share, Low, High float64 }

// StockBrokenRate is the share that broke the stock, of the runs with a verdict on it.
func (c *Cell) StockBrokenRate() Rate { return c.stockRate(c.Properties.Of(checker.Stock).BrokenRuns) }

// OversoldRate is the share that sold more than the stock, of the runs with a verdict on it.
func (c *Cell) OversoldRate() Rate { return c.stockRate(c.OversoldRuns) }

func (c *Cell) stockRate(hits int) Rate {
	return wilson(float64(hits), float64(c.JudgedRuns()-c.Properties.Of(checker.Stock).UndecidedRuns))
}

// TurnedAwayRate is the share of buyers who were turned away. The buyers of one
// run share their luck, so the interval is Student's, over the runs. It is never
// narrower than it would be for independent buyers.
func (c *Cell) TurnedAwayRate() Rate {
	runs, away, buyers := float64(c.Runs), float64(c.TurnedAway), float64(c.Requests())
	rate := wilson(away, buyers)
	if c.Runs < 2 || buyers < 1 {
		return Rate{rate.Share, 0, 1}
	}
	variance := max(0, float64(c.TurnedAwaySquares)-away*away/runs) / (runs - 1)
	margin := distuv.StudentsT{Sigma: 1, Nu: min(runs-1, 1e6)}.Quantile(0.975) * math.Sqrt(variance*runs) / buyers
	return Rate{rate.Share, max(0, min(rate.Low, rate.Share-margin)), min(1, max(rate.High, rate.Share+margin))}
}

// wilson is Wilson's score interval, which keeps a width at none and at all.
func wilson(hits, trials float64) Rate {
	if trials < 1 {
		return Rate{High: 1}
	}
	const z = 1.959963984540054 // the standard normal's 97.5th percentile
	hits = min(max(hits, 0), trials)
	centre, margin := hits+z*z/2, z*math.Sqrt(hits*(trials-hits)/trials+z*z/4)
	share := hits / trials
	return Rate{share, min(share, max(0, (centre-margin)/(trials+z*z))), max(share, min(1, (centre+margin)/(trials+z*z)))}
}
