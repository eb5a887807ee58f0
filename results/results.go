// Package results is the results format: what many runs came to, and all that a
// report needs to show it.
package results

import (
	"slices"
	"strings"
)

// The head of a results file names its format and version.
const (
	Format  = "lockbench-results"
	Version = 1
)

// Results is the outcome of one command. Simulated results hold no wall-clock
// time and no date, so the same command gives the same bytes.
type Results struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Command is the lockbench command that made them, such as "run".
	Command string `json:"command,omitempty"`
	// Versions gives the versions of Go, lockbench and the libraries under test.
	Versions map[string]string `json:"versions,omitempty"`
	// Seed is the first seed of each cell, and Runs the number of seeds asked for.
	Seed int64 `json:"seed"`
	Runs int   `json:"runs"`
	// Shard is set on one part of the work.
	Shard *Shard `json:"shard,omitempty"`
	// Interrupted says that the command was stopped, and only finished cells are here.
	Interrupted bool `json:"interrupted,omitempty"`

	// Machine is set when the runs were made on real servers.
	Machine *Machine `json:"machine,omitempty"`

	Strategies []Strategy `json:"strategies,omitempty"`
	Scenarios  []Scenario `json:"scenarios,omitempty"`
	Cells      []Cell     `json:"cells"`
	// Gate is set when the command had --require or --baseline.
	Gate *Gate `json:"gate,omitempty"`
}

// Strategy describes a strategy that has cells.
type Strategy struct {
	Name    string `json:"name"`
	Kind    string `json:"kind,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Flaw is why it is not for production, if it is not.
	Flaw string `json:"flaw,omitempty"`
}

// New returns empty results of a command.
func New(command string) *Results {
	return &Results{Format: Format, Version: Version, Command: command, Versions: versions()}
}

// StrategyNames lists the strategies that have cells, in order.
func (r *Results) StrategyNames() []string {
	return r.distinct(func(c *Cell) string { return c.Strategy })
}

// ScenarioNames lists the scenarios that have cells, in order.
func (r *Results) ScenarioNames() []string {
	return r.distinct(func(c *Cell) string { return c.Scenario })
}

func (r *Results) distinct(name func(*Cell) string) []string {
	var names []string
	seen := map[string]bool{}
	for i := range r.Cells {
		if n := name(&r.Cells[i]); !seen[n] {
			seen[n], names = true, append(names, n)
		}
	}
	return names
}

// Cell returns the first cell of a strategy and a scenario, or nil.
func (r *Results) Cell(strategy, scenario string) *Cell {
	i := slices.IndexFunc(r.Cells, func(c Cell) bool { return c.Strategy == strategy && c.Scenario == scenario })
	if i < 0 {
		return nil
	}
	return &r.Cells[i]
}

// Param is the value that a cell has for a scenario field that was varied.
type Param struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

// Label names a cell uniquely within its results: "token-lua under crash".
func (c *Cell) Label() string { return c.Strategy + " under " + c.Situation() }

// Situation names a cell among those of its strategy: "crash with ttl=2s".
func (c *Cell) Situation() string {
	if len(c.Params) == 0 {
		return c.Scenario
	}
	params := make([]string, len(c.Params))
	for i, p := range c.Params {
		params[i] = p.Field + "=" + p.Value
	}
	return c.Scenario + " with " + strings.Join(params, ", ")
}
