package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lockbench/lockbench/internal/text/words"
)

const headerHint = `a history starts with the line {"format":"` + Format + `","version":1}`

// parser reads lines without allocating for names that it has seen before.
type parser struct {
	input   bytes.Buffer
	decoder *jsontext.Decoder
	names   map[string]string
	details map[Detail]*Detail
	name    []byte
	scratch []byte
}

func newParser() *parser {
	p := &parser{names: map[string]string{}, details: map[Detail]*Detail{}}
	p.decoder = jsontext.NewDecoder(&p.input)
	return p
}

// members calls visit for each member of the one JSON object in text.
func (p *parser) members(text []byte, visit func(name []byte, value jsontext.Value) error) error {
	p.input = *bytes.NewBuffer(text)
	p.decoder.Reset(&p.input)
	if p.decoder.PeekKind() != '{' {
		return fmt.Errorf("want a JSON object, not %q", words.Clip(string(text), 30))
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return invalidJSON(err)
	}
	for p.decoder.PeekKind() != '}' {
		quoted, err := p.decoder.ReadValue()
		if err != nil {
			return invalidJSON(err)
		}
		p.name = unquote(p.name[:0], quoted)
		value, err := p.decoder.ReadValue()
		if err != nil {
			return invalidJSON(err)
		}
		if err := visit(p.name, value); err != nil {
			return fmt.Errorf("%q: %w", words.Clip(string(p.name), 60), err)
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return invalidJSON(err)
	}
	if int(p.decoder.InputOffset()) != len(text) {
		return errors.New("text follows the object: put one event on each line")
	}
	return nil
}

// fields is members without the nulls, which is how many encoders write a missing field.
func (p *parser) fields(text []byte, visit func(name []byte, value jsontext.Value) error) error {
	return p.members(text, func(name []byte, value jsontext.Value) error {
		if value.Kind() == 'n' {
			return nil
		}
		return visit(name, value)
	})
}

func invalidJSON(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the line ends in the middle of an object: the file may be cut short, and each object needs one line")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at column %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return err
}

// unquote appends the text of a JSON string that the decoder has validated.
func unquote(dst []byte, quoted jsontext.Value) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 { // AppendUnquote would validate it a second time.
		return append(dst, quoted[1:len(quoted)-1]...)
	}
	dst, _ = jsontext.AppendUnquote(dst, quoted)
	return dst
}

func (p *parser) header(line []byte) (*History, error) {
	var (
		h       History
		format  string
		version int64
		stock   jsontext.Value
		names   []string
	)
	err := p.fields(line, func(name []byte, value jsontext.Value) (err error) {
		names = append(names, string(name))
		switch string(name) {
		case "format":
			format, err = p.text(value)
		case "version":
			version, err = whole(value)
		case "simulated":
			h.Simulated, err = truth(value)
		case "ttl":
			h.TTL, err = length(value)
		case "handoff":
			h.Handoff, err = length(value)
		case "stock":
			stock = value.Clone()
		}
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w (%s)", err, headerHint)
	case format != Format:
		return nil, errors.New("this is not a history's header: " + headerHint)
	case version != Version:
		return nil, fmt.Errorf("the history has version %d, and this lockbench reads version %d", version, Version)
	}
	if err := misspelt(names); err != nil || stock == nil {
		return &h, err
	}
	h.Stock = map[string]int64{}
	err = p.members(stock, func(key []byte, value jsontext.Value) error {
		n, err := whole(value)
		if err == nil && n < 0 {
			return errors.New("an initial stock cannot be negative")
		}
		h.Stock[string(key)] = n
		return err
	})
	if err != nil {
		return nil, fmt.Errorf(`"stock": %w`, err)
	}
	return &h, nil
}

// misspelt finds a header's field that is one letter away from an optional field
// which the header lacks. Passing it over, like the fields that other programs
// add, would change the verdicts in silence.
func misspelt(names []string) error {
	for _, field := range []string{"stock", "simulated", "ttl", "handoff"} {
		near := slices.IndexFunc(names, func(name string) bool {
			return len(name) <= 2*len(field) && levenshtein.ComputeDistance(strings.ToLower(name), field) <= 1
		})
		if near >= 0 && !slices.Contains(names, field) {
			return words.Unknown("header field", names[near], []string{field})
		}
	}
	return nil
}

// present notes the fields whose zero value is also a valid value.
type present struct{ t, sold, left bool }

func (p *parser) event(line []byte, e *Event) error {
	var (
		has    present
		detail Detail
	)
	err := p.fields(line, func(name []byte, value jsontext.Value) (err error) {
		switch string(name) {
		case "t":
			has.t = true
			e.T, err = nanoseconds(value)
		case "worker":
			e.Worker, err = p.label(value)
		case "key":
			e.Key, err = p.label(value)
		case "type":
			e.Type, err = choice[Type](p, "type", typeNames, value)
		case "op":
			e.Op, err = choice[Op](p, "operation", opNames, value)
		case "until", "due":
			e.HasUntil, e.Until = true, UntilRelease
			if string(value) != `"release"` {
				e.Until, err = nanoseconds(value)
			}
		case "hold":
			e.Hold, err = p.holdID(value)
		case "sold":
			has.sold = true
			e.Sold, err = truth(value)
		case "left":
			has.left = true
			e.Left, err = whole(value)
		default:
			err = p.detail(name, value, &detail)
		}
		return err
	})
	if err != nil {
		return err
	}
	if detail != (Detail{}) {
		if e.Detail = p.details[detail]; e.Detail == nil {
			if len(p.details) == maxIndexed {
				clear(p.details)
			}
			e.Detail = new(detail)
			p.details[detail] = e.Detail
		}
	}
	return complete(e, has)
}

// detail reads a field of Detail, and passes over fields that other programs add.
func (p *parser) detail(name []byte, value jsontext.Value, d *Detail) (err error) {
	switch string(name) {
	case "name":
		d.Name, err = p.label(value)
	case "server":
		d.Server, err = p.label(value)
	case "node":
		d.Node, err = p.label(value)
	case "step":
		d.Step, err = p.label(value)
	case "note":
		d.Note, err = p.label(value)
	case "for":
		d.For, err = nanoseconds(value)
	case "absent":
		d.Absent, err = truth(value)
	case "by_chance":
		d.ByChance, err = truth(value)
	case "effect":
		d.Effect, err = p.effect(value)
	}
	return err
}

func complete(e *Event, has present) error {
	var missing string
	switch {
	case !has.t:
		missing = "t"
	case e.Type == 0:
		missing = "type"
	case e.Op == 0:
		missing = "op"
	case e.Worker == "" && e.Op <= Crash:
		missing = "worker"
	case e.Key == "" && (e.Op <= Release || e.Op == Audit):
		missing = "key"
	case e.Op == Deduct && e.Type == OK && !has.sold:
		missing = "sold"
	case needsLeft(e) && !has.left:
		missing = "left"
	case e.Op == Renew && e.Type == OK && !e.HasUntil:
		missing = "until"
	case e.Op == Link && !slices.Contains(linkNames, e.Info().Name):
		return fmt.Errorf(`"name": %w`, words.Unknown("link event", e.Info().Name, linkNames))
	default:
		return nil
	}
	return fmt.Errorf("the event lacks %q", missing)
}
