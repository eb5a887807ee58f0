package workload

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockbench/lockbench/internal/text/words"
)

// lineError is a mistake at a line of a scenario file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

// at places err at a line, unless it already has a more exact one.
func at(line int, err error) error {
	if _, placed := errors.AsType[*lineError](err); placed || err == nil {
		return err
	}
	return &lineError{line, err}
}

// fieldLines gives the line of each field that a mapping sets.
type fieldLines map[string]int

// fieldNames lists the YAML names of T's fields, by field index.
func fieldNames[T any]() []string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// decodeFields fills a struct from a mapping. Unlike the YAML library's strict
// mode, it names the field in every error and suggests the nearest valid one.
func decodeFields[T any](mapping *yaml.Node, into *T) (fieldLines, error) {
	if mapping = followAlias(mapping); mapping.Kind != yaml.MappingNode {
		return nil, at(mapping.Line, errors.New(`want fields, each written as "name: value"`))
	}
	lines := fieldLines{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, line := pair[0].Value, pair[0].Line
		if first, repeated := lines[name]; repeated {
			return nil, at(line, fmt.Errorf("%s is already set on line %d: keep one of them", name, first))
		}
		lines[name] = line
		if err := decodeField(name, pair[1], into); err != nil {
			return nil, at(line, err)
		}
	}
	return lines, nil
}

func decodeField[T any](name string, value *yaml.Node, into *T) error {
	names := fieldNames[T]()
	i := slices.Index(names, name)
	if i < 0 {
		return words.Unknown("field", name, names)
	}
	err := decodeValue(value, reflect.ValueOf(into).Elem().Field(i).Addr().Interface())
	if _, placed := errors.AsType[*lineError](err); placed || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func decodeValue(node *yaml.Node, into any) error {
	node = followAlias(node)
	if faults, ok := into.(*[]Fault); ok {
		return decodeFaults(node, faults)
	}
	if _, isText := into.(*string); node.Tag == "!!null" && !isText {
		return errors.New("the value is missing: give one, or remove the field")
	}
	if custom, ok := into.(yaml.Unmarshaler); ok {
		return custom.UnmarshalYAML(node)
	}
	if node.Kind != yaml.ScalarNode {
		return errors.New("want a single value, not a list or a mapping")
	}
	if text, ok := into.(encoding.TextUnmarshaler); ok {
		return text.UnmarshalText([]byte(strings.TrimSpace(node.Value)))
	}
	if node.Decode(into) != nil {
		return fmt.Errorf("want a %s, not %s", reflect.TypeOf(into).Elem(), quote([]byte(node.Value)))
	}
	return nil
}

func decodeFaults(list *yaml.Node, into *[]Fault) error {
	switch {
	case list.Kind != yaml.SequenceNode && list.Tag != "!!null":
		return errors.New(`want a list, each entry starting with "- do:"`)
	case len(list.Content) > MaxFaults:
		return fmt.Errorf("%s is too many: the limit is %s", words.Number(len(list.Content)), words.Number(MaxFaults))
	}
	*into = nil
	for _, entry := range list.Content {
		var f Fault
		lines, err := decodeFields(entry, &f)
		if err != nil {
			return err
		}
		if bad := f.checkFields(filledIn(followAlias(entry))); bad != nil {
			return at(max(lines[bad.field], entry.Line), bad)
		}
		*into = append(*into, f)
	}
	return nil
}

// filledIn returns the fields of a mapping that have a value. An empty one, such
// as for: "", is the same as a field that is left out.
func filledIn(mapping *yaml.Node) (names []string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if value := followAlias(pair[1]); value.Kind != yaml.ScalarNode || strings.TrimSpace(value.Value) != "" {
			names = append(names, pair[0].Value)
		}
	}
	return names
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
