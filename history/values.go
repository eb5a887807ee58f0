package history

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lockbench/lockbench/internal/text/words"
)

// maxMagnitude keeps the sum or difference of two times or counts within an int64.
const maxMagnitude = 1 << 62

// maxNames bounds a parser's table of texts, since each event may have a note of its own.
const maxNames = 1 << 15

func (p *parser) text(value jsontext.Value) (string, error) {
	if value.Kind() != '"' {
		return "", wrongValue("a string", value)
	}
	if known, ok := p.names[string(value)]; ok {
		return known, nil
	}
	p.scratch = unquote(p.scratch[:0], value)
	text := string(p.scratch)
	if len(p.names) == maxNames {
		clear(p.names)
	}
	p.names[string(value)] = text
	return text, nil
}

// label reads a name, which other programs may write as a number.
func (p *parser) label(value jsontext.Value) (string, error) {
	if value.Kind() == '0' {
		return p.text(jsontext.Value(`"` + string(value) + `"`))
	}
	return p.text(value)
}

// holdID reads a number or a string. Only equality matters, so whatever is not
// a positive number is hashed to a negative one.
func (p *parser) holdID(value jsontext.Value) (int64, error) {
	if kind := value.Kind(); kind != '0' && kind != '"' {
		return 0, wrongValue("a number or a string", value)
	}
	id := bytes.Trim(value, `"`)
	if n, ok := words.ParseWhole(string(id)); ok && n > 0 {
		return n, nil
	}
	hash := fnv.New64a()
	hash.Write(id)
	return int64(hash.Sum64() | 1<<63), nil
}

func choice[E ~uint8](p *parser, what string, names []string, value jsontext.Value) (E, error) {
	if value.Kind() != '"' {
		return 0, wrongValue("a string", value)
	}
	p.scratch = unquote(p.scratch[:0], value)
	i := slices.IndexFunc(names, func(name string) bool { return name == string(p.scratch) })
	if i < 0 {
		return 0, words.Unknown(what, string(p.scratch), names)
	}
	return E(i + 1), nil
}

func (p *parser) effect(value jsontext.Value) (Effect, error) {
	name, err := p.text(value)
	if err == nil && name != "" && !slices.Contains(effects, Effect(name)) {
		err = words.Unknown("effect", name, effects)
	}
	return Effect(name), err
}

func whole(value jsontext.Value) (int64, error) {
	n, ok := words.ParseWhole(string(value))
	if !ok || n <= -maxMagnitude || n >= maxMagnitude {
		return 0, wrongValue("a whole number below 2^62, with no quotes", value)
	}
	return n, nil
}

func nanoseconds(value jsontext.Value) (time.Duration, error) {
	n, err := whole(value)
	if err != nil {
		return 0, wrongValue("whole nanoseconds below 2^62, with no quotes", value)
	}
	return time.Duration(n), nil
}

// length reads a duration, which unlike a moment cannot be negative.
func length(value jsontext.Value) (time.Duration, error) {
	d, err := nanoseconds(value)
	if d < 0 {
		return 0, wrongValue("zero or more nanoseconds", value)
	}
	return d, err
}

func truth(value jsontext.Value) (bool, error) {
	if kind := value.Kind(); kind != 't' && kind != 'f' {
		return false, wrongValue("true or false", value)
	}
	return value.Kind() == 't', nil
}

func wrongValue(want string, value jsontext.Value) error {
	return fmt.Errorf("want %s, not %s", want, words.Printable(words.Clip(string(value), 40)))
}
