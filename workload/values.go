package workload

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Count is a whole number that is not negative.
type Count int

// UnmarshalText reads 1000, 1_000 or 1e3.
func (c *Count) UnmarshalText(text []byte) error {
	n, ok := words.ParseWhole(strings.ReplaceAll(string(text), "_", ""))
	if !ok || n < 0 || n > math.MaxInt32 {
		return fmt.Errorf("want a whole number from 0 to %s in plain digits, not %s", words.Number(math.MaxInt32), quote(text))
	}
	*c = Count(n)
	return nil
}

// Share is a fraction from 0 to 1.
type Share float64

// UnmarshalText reads 0.25 or 25%.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	f, ok := parseAmount(number)
	if percent {
		f /= 100
	}
	if !ok || f > 1 {
		return fmt.Errorf("want a share from 0 to 1, such as 0.25 or 25%%, not %s", quote(text))
	}
	*s = Share(f)
	return nil
}

// Rate is a number of events per second.
type Rate float64

// UnmarshalText reads 50 or 50/s.
func (r *Rate) UnmarshalText(text []byte) error {
	f, ok := parseAmount(strings.TrimSuffix(string(text), "/s"))
	if !ok || f > 1e7 || 0 < f && f < 1e-3 {
		return fmt.Errorf("want requests per second from 0.001 to 10000000, such as 50, not %s", quote(text))
	}
	*r = Rate(f)
	return nil
}

func parseAmount(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return f, err == nil && f >= 0 && !math.IsInf(f, 0)
}

// Duration is a length of time from zero to MaxDuration.
type Duration time.Duration

// MaxDuration is the longest duration that a scenario may name.
const MaxDuration = 3 * time.Hour

// UnmarshalText reads 10s, 1.5 s or 1m30s.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	_, unitless := parseAmount(string(text))
	switch {
	case err != nil && unitless:
		return fmt.Errorf("%[1]s has no unit: write %[1]ss or %[1]sms", words.Clip(string(text), 40))
	case err != nil:
		return fmt.Errorf("want a duration such as 10s or 250ms, not %s", quote(text))
	case parsed < 0:
		return fmt.Errorf("%s is negative: a duration must be 0s or more", text)
	case parsed > MaxDuration:
		return fmt.Errorf("%s is too long: the limit is %s", text, MaxDuration)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }

// Wait is how long a worker tries to get a lock.
type Wait time.Duration

// UnmarshalText reads 0, a duration or "forever".
func (w *Wait) UnmarshalText(text []byte) error {
	if string(text) == "forever" {
		*w = Wait(strategies.Forever)
	} else if err := (*Duration)(w).UnmarshalText(text); err != nil {
		return fmt.Errorf("%w (wait may also be 0 or forever)", err)
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (w Wait) MarshalText() ([]byte, error) {
	if w == Wait(strategies.Forever) {
		return []byte("forever"), nil
	}
	return Duration(w).MarshalText()
}

// Work is how long a request spends between its read and its write: always
// Median, or log-normally distributed when P99 is set.
type Work struct {
	Median Duration `yaml:"median"`
	P99    Duration `yaml:"p99"`
}

// UnmarshalYAML reads a duration, or a mapping of median and p99.
func (w *Work) UnmarshalYAML(node *yaml.Node) error {
	*w = Work{}
	if node.Kind != yaml.MappingNode {
		return decodeValue(node, &w.Median)
	}
	if _, err := decodeFields(node, w); err != nil {
		return err
	}
	if w.Median == 0 || w.P99 < w.Median {
		return errors.New("a distribution needs a median above 0s and a p99 at least as long, such as {median: 20ms, p99: 2s}")
	}
	return nil
}

// MarshalYAML is the inverse of UnmarshalYAML.
func (w Work) MarshalYAML() (any, error) {
	if w.P99 == 0 {
		return w.Median, nil
	}
	type fields Work
	return fields(w), nil
}

// Draw picks the length of one request's work.
func (w Work) Draw(random *rand.Rand) time.Duration {
	if w.P99 == 0 {
		return time.Duration(w.Median)
	}
	const z99 = 2.3263478740408408 // the standard normal's 99th percentile
	sigma := math.Log(float64(w.P99)/float64(w.Median)) / z99
	return time.Duration(min(float64(w.Median)*math.Exp(sigma*random.NormFloat64()), float64(MaxDuration)))
}

func quote(text []byte) string { return strconv.Quote(words.Clip(string(text), 40)) }
