package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// relativeFields may be written in terms of the TTL, so that a scenario keeps its
// shape under --set ttl: "timeout: 0.5*ttl", "rate: 40/ttl".
var relativeFields = []string{"rate", "pause", "work", "wait", "retry", "timeout", "latency", "bound", "lag"}

// finalTTL is the TTL that a file and its settings end up with. A mistake in it is
// reported when the field itself is read.
func finalTTL(root *yaml.Node, settings []Setting) Duration {
	ttl := Defaults().TTL
	if node := valueOf(root, "ttl"); node != nil {
		_ = decodeValue(node, &ttl)
	}
	for _, setting := range settings {
		if setting.Field == "ttl" {
			_ = ttl.UnmarshalText([]byte(setting.Value))
		}
	}
	return ttl
}

// resolveFields replaces each value of a file that refers to the TTL with a plain one.
func resolveFields(root *yaml.Node, ttl Duration) error {
	for pair := range slices.Chunk(root.Content, 2) {
		var err error
		if pair[1].Value, err = resolve(pair[0].Value, pair[1].Value, ttl); err != nil {
			return at(pair[0].Line, err)
		}
	}
	return nil
}

// resolve returns a field's value with any reference to the TTL worked out.
func resolve(field, value string, ttl Duration) (string, error) {
	if !slices.Contains(relativeFields, field) || !strings.Contains(value, "ttl") {
		return value, nil
	}
	operator, example := "*", "0.5*ttl"
	if field == "rate" {
		operator, example = "/", "40/ttl"
	}
	number, rest, found := strings.Cut(value, operator)
	if !found && field != "rate" {
		number, rest = "1", value
	}
	factor, ok := parseAmount(number)
	switch {
	case !ok || strings.TrimSpace(rest) != "ttl":
		return "", fmt.Errorf("%s: want the form %s, not %s", field, example, quote([]byte(value)))
	case field == "rate":
		return strconv.FormatFloat(factor/time.Duration(ttl).Seconds(), 'g', -1, 64), nil
	}
	// A product that is too long for a duration is left for the field to refuse.
	return Duration(min(factor*float64(ttl), float64(1000*MaxDuration))).String(), nil
}
