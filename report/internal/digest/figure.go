package digest

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Simulated reports whether any of the results' times are virtual.
func Simulated(r *results.Results) bool {
	return slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.Simulated })
}

// RunsInEach counts the runs of a cell: "20 runs", or "up to 20 runs" if some have fewer.
func RunsInEach(r *results.Results) string {
	most := 0
	for i := range r.Cells {
		most = max(most, r.Cells[i].Runs)
	}
	if slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.Runs < most }) {
		return "up to " + words.Count(most, "run")
	}
	return words.Count(most, "run")
}

// Clock says where a cell's runs were made, as the end of a sentence, or is "" if its results do not say.
func Clock(c *results.Cell) string {
	if c.Simulated {
		return " in simulated time"
	} else if c.Engine == "live" {
		return " on real servers"
	}
	return ""
}

// Evidence says how much the verdicts of a range of seeds rest on.
func Evidence(r *results.Results) string {
	runs := RunsInEach(r)
	if r.Shard != nil {
		runs = fmt.Sprintf("shard %s of %s", r.Shard, words.Count(r.Runs, "run"))
	}
	line := fmt.Sprintf("Verdicts of %s in each cell, from seed %d", runs, r.Seed)
	if clock := Clock(&r.Cells[0]); clock != "" {
		line += "," + clock
	}
	if r.Interrupted {
		line += " (interrupted: only the finished cells)"
	}
	return line
}

// Seconds writes a number of seconds as a duration.
func Seconds(seconds float64) string {
	return words.Duration(time.Duration(math.Round(min(seconds, 1e9) * 1e9)))
}

// Percent writes a share: "35%". Only none is 0%, and only all is 100%.
func Percent(share float64) string {
	switch {
	case 0 < share && share < 0.005:
		return "<1%"
	case 0.995 <= share && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Figure writes a measured number to about three significant digits.
func Figure(f float64) string {
	if f >= 99.95 && f < 1e15 {
		return words.Number(int64(f + 0.5))
	}
	return fmt.Sprintf("%.3g", f)
}
