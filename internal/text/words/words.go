// Package words phrases numbers, durations and mistakes for people.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Duration gives d to about three significant digits: "15 s", "20.4 ms".
func Duration(d time.Duration) string {
	switch size := d.Abs(); {
	case size == 0:
		return "0 s"
	case size < time.Microsecond:
		return fmt.Sprintf("%d ns", d)
	case size < 999500*time.Nanosecond:
		return fmt.Sprintf("%.3g µs", float64(d)/1e3)
	case size < 999500*time.Microsecond:
		return fmt.Sprintf("%.3g ms", float64(d)/1e6)
	case size < 100*time.Second:
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return Number(int64(d.Round(time.Second)/time.Second)) + " s"
}

// Number groups the digits of n: "12,000".
func Number[N ~int | ~int64](n N) string {
	if -1000 < n && n < 1000 {
		return strconv.Itoa(int(n))
	}
	return message.NewPrinter(language.English).Sprintf("%d", int64(n))
}

// Count puts n before a noun with a regular plural: "1 run", "20 runs".
func Count[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List joins items as a sentence does: List("or", a, b, c) is "a, b or c".
func List[S ~string](conjunction string, items ...S) string {
	var b strings.Builder
	for i, item := range items {
		if i == len(items)-1 && i > 0 {
			b.WriteString(" " + conjunction + " ")
		} else if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(string(item))
	}
	return b.String()
}

// Clip shortens s to at most n characters, marking the cut.
func Clip(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return s
}

// ClipStart is Clip, but keeps the end of s, where a log or a traceback names its cause.
func ClipStart(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return "…" + string(runes[len(runes)-n+1:])
	}
	return s
}

// Printable replaces control characters, so that a user's text cannot steer a
// terminal or break a line.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// Unknown reports that name is not one of valid. It suggests the nearest valid
// name, or lists them all when none is near.
func Unknown[S ~string](what, name string, valid []S) error {
	name = Clip(name, 60)
	nearest, best := S(""), len(name)/2+1
	for _, candidate := range valid {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), string(candidate)); d < best {
			nearest, best = candidate, d
		}
	}
	if nearest != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, nearest)
	}
	return fmt.Errorf("unknown %s %q: choose from %s", what, name, List("or", valid...))
}
