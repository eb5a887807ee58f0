package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Span is a duration in a fault. It may refer to the scenario's own durations,
// so that it follows --set: "pause", "0.8*ttl + 1s". "1s..20s" is a uniform
// random choice. The empty Span is zero.
type Span string

// Exactly is the Span of a fixed duration.
func Exactly(d time.Duration) Span { return Span(d.String()) }

// UnmarshalText checks the syntax of a span.
func (s *Span) UnmarshalText(text []byte) error {
	*s = Span(text)
	_, _, err := s.bounds(&Scenario{})
	return err
}

// Longest returns the most that a valid span can be in a scenario.
func (s Span) Longest(in *Scenario) time.Duration {
	_, high, _ := s.bounds(in)
	return high
}

// Draw returns the value of a valid span in a scenario.
func (s Span) Draw(in *Scenario, random *rand.Rand) time.Duration {
	low, high, _ := s.bounds(in)
	if high <= low {
		return low
	}
	return low + time.Duration(random.Int64N(int64(high-low)))
}

func (s Span) bounds(in *Scenario) (low, high time.Duration, err error) {
	if s == "" {
		return 0, 0, nil
	}
	from, to, isRange := strings.Cut(string(s), "..")
	if low, err = sum(from, in); err != nil || !isRange {
		return low, low, err
	}
	high, err = sum(to, in)
	return low, high, err
}

var spanNames = []string{"ttl", "pause", "timeout", "work"}

func sum(expression string, in *Scenario) (time.Duration, error) {
	var total float64
	for term := range strings.SplitSeq(expression, "+") {
		factor := 1.0
		if number, rest, multiplied := strings.Cut(term, "*"); multiplied {
			var ok bool
			if factor, ok = parseAmount(number); !ok {
				return 0, fmt.Errorf("want a number before the *, as in 0.5*ttl, not %s", quote([]byte(number)))
			}
			term = rest
		}
		value, err := operand(strings.TrimSpace(term), in)
		if err != nil {
			return 0, err
		}
		total += factor * value
	}
	if limit := 10 * MaxDuration; total > float64(limit)*cmp.Or(in.Scale, 1) {
		return 0, errors.New("it comes to more than the limit of " + limit.String())
	}
	return time.Duration(total), nil
}

func operand(term string, in *Scenario) (float64, error) {
	switch term {
	case "ttl":
		return float64(in.TTL), nil
	case "pause":
		return float64(in.Pause), nil
	case "timeout":
		return float64(in.Timeout), nil
	case "work":
		return float64(in.Work.Median), nil
	}
	if term != "" && unicode.IsLetter(rune(term[0])) {
		return 0, words.Unknown("duration", term, spanNames)
	}
	var d Duration
	err := d.UnmarshalText([]byte(term))
	return float64(d) * cmp.Or(in.Scale, 1), err
}
