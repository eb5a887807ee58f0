package workload

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes s as a scenario file that leaves no field to its default.
func (s *Scenario) YAML() string { return encode(s.node()) }

// Settings returns the fewest settings that turn a scenario of defaults into s,
// apart from its name and summary.
func (s *Scenario) Settings() []Setting {
	plain := Defaults()
	derived := *s
	derived.Requests, derived.Retry, derived.Bound = 0, 0, 0
	derived.Complete()
	plain.Name, plain.Summary = s.Name, s.Summary
	plain.Requests, plain.Retry, plain.Bound = derived.Requests, derived.Retry, derived.Bound
	defaults := plain.allSettings()
	return slices.DeleteFunc(s.allSettings(), func(setting Setting) bool { return slices.Contains(defaults, setting) })
}

func (s *Scenario) allSettings() []Setting {
	var settings []Setting
	for pair := range slices.Chunk(s.node().Content, 2) {
		value := pair[1].Value
		if pair[1].Kind != yaml.ScalarNode {
			pair[1].Style = yaml.FlowStyle
			value = strings.TrimSpace(encode(pair[1]))
		}
		settings = append(settings, Setting{pair[0].Value, value})
	}
	return settings
}

func (s *Scenario) node() *yaml.Node {
	var node yaml.Node
	must(node.Encode(s))
	return &node
}

func encode(node *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	must(encoder.Encode(node))
	return text.String()
}

// must is for errors that cannot happen: every field can be encoded, and a
// Builder takes every write.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
