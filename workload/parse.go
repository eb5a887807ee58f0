package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Limits on a scenario file.
const (
	MaxFileBytes = 1 << 20
	MaxNesting   = 8
)

// Setting overrides one top-level field, as --set does.
type Setting struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

// ParseSetting reads "field=value".
func ParseSetting(text string) (Setting, error) {
	field, value, ok := strings.Cut(text, "=")
	if !ok {
		return Setting{}, fmt.Errorf("want FIELD=VALUE, such as ttl=2s, not %q", text)
	}
	return Setting{strings.TrimSpace(field), strings.TrimSpace(value)}, nil
}

// ParseSettings is ParseSetting for each of texts.
func ParseSettings(texts []string) (settings []Setting, err error) {
	settings = make([]Setting, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		settings[i], err = ParseSetting(texts[i])
	}
	return settings, err
}

func (s Setting) String() string { return s.Field + "=" + s.Value }

// Fields lists the top-level fields of a scenario.
func Fields() []string { return fieldNames[Scenario]() }

// Parse reads a scenario, applies the settings and checks the result. Errors
// name the file and line, or the setting. The file's name is the scenario's,
// unless the scenario has its own.
func Parse(file string, r io.Reader, settings ...Setting) (Scenario, error) {
	s := Defaults()
	s.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	root, err := readDocument(r)
	var (
		lines fieldLines
		ttl   Duration
	)
	if err == nil && root.Kind == yaml.MappingNode {
		ttl = finalTTL(root, settings)
		err = resolveFields(root, ttl)
	}
	if err == nil {
		lines, err = decodeFields(root, &s)
	}
	if err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", file, err)
	}
	setBy := map[string]Setting{}
	for _, setting := range settings {
		if err := setting.apply(&s, ttl); err != nil {
			return Scenario{}, fmt.Errorf("%s: %w", setting, err)
		}
		setBy[setting.Field] = setting
	}
	bad := s.check(func(field string) bool { return lines[field] > 0 || setBy[field] != Setting{} })
	if bad == nil {
		return s, nil
	}
	if setting, ok := setBy[bad.field]; ok && bad.fault == 0 {
		return Scenario{}, fmt.Errorf("%s: %w", setting, bad)
	}
	if setting, ok := setBy["faults"]; ok && bad.fault > 0 {
		return Scenario{}, fmt.Errorf("%s: %w", setting, bad)
	}
	return Scenario{}, fmt.Errorf("%s: %w", file, at(bad.line(root), bad))
}

func (s Setting) apply(to *Scenario, ttl Duration) (err error) {
	value := &yaml.Node{Kind: yaml.ScalarNode}
	if strings.HasPrefix(s.Value, "[") || strings.HasPrefix(s.Value, "{") {
		value, err = readDocument(strings.NewReader(s.Value))
	} else {
		value.Value, err = resolve(s.Field, s.Value, ttl)
	}
	if err != nil {
		return err
	}
	err = decodeField(s.Field, value, to)
	if placed, ok := errors.AsType[*lineError](err); ok {
		return placed.err
	}
	return err
}

func readDocument(r io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("a scenario may be at most %s bytes long", words.Number(MaxFileBytes))
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New(`the file is empty: a scenario needs at least one field, such as "ttl: 10s"`)
		case errors.Is(err, io.EOF):
			return root, checkNesting(root, 1)
		case err != nil:
			return nil, syntaxError(err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, at(document.Line, errors.New("a second scenario starts here: give each a file of its own"))
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError rewords the YAML library's error, which has no line for the first
// line or for bad bytes.
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "UTF-") || strings.Contains(message, "control characters"):
		return errors.New(message + ": save the file as UTF-8 text")
	case strings.Contains(message, "cannot start any token"):
		message += ": indent with spaces, and quote text that starts with a symbol"
	}
	if !strings.HasPrefix(message, "line ") && !strings.Contains(message, "anchor") {
		message = "line 1: " + message
	}
	return errors.New(message)
}

func checkNesting(node *yaml.Node, depth int) error {
	if depth > MaxNesting {
		return at(node.Line, fmt.Errorf("values are nested more than %d deep", MaxNesting))
	}
	for _, child := range node.Content {
		if err := checkNesting(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// line finds the field in the file, or failing that the mapping that lacks it.
func (e *fieldError) line(root *yaml.Node) int {
	mapping := root
	if e.fault > 0 {
		mapping = followAlias(valueOf(root, "faults").Content[e.fault-1])
	}
	return cmp.Or(valueOf(mapping, e.field), mapping).Line
}

func valueOf(mapping *yaml.Node, field string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == field {
			return followAlias(pair[1])
		}
	}
	return nil
}
