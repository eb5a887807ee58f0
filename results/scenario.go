package results

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Scenario describes a scenario that has cells.
type Scenario struct {
	Name    string `json:"name"`
	Summary string `json:"summary,omitempty"`
	// YAML is the scenario as it ran, with every default and setting written out.
	YAML string `json:"yaml"`
}

func (r *Results) scenarioYAML(name string) string {
	if i := slices.IndexFunc(r.Scenarios, func(s Scenario) bool { return s.Name == name }); i >= 0 {
		return r.Scenarios[i].YAML
	}
	return ""
}

// firstChange compares two scenarios line by line. A new summary is no change.
func firstChange(before, now string) string {
	meaning := func(yaml string) []string {
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(yaml), "\n"), func(line string) bool { return strings.HasPrefix(line, "summary:") })
		return append(lines, "(the end)")
	}
	was, is := meaning(before), meaning(now)
	for i := range min(len(was), len(is)) {
		if was[i] != is[i] {
			return fmt.Sprintf("%q is now %q", strings.TrimSpace(was[i]), strings.TrimSpace(is[i]))
		}
	}
	return ""
}

// faultEntry matches one item of the list of faults, as a scenario's YAML method writes it.
var faultEntry = regexp.MustCompile(`(?m)^  - .*\n(?:    .*\n)*`)

// withoutFaultsAt removes from a scenario's YAML the faults that strike at a step.
func withoutFaultsAt(step, yaml string) string {
	return faultEntry.ReplaceAllStringFunc(yaml, func(fault string) string {
		if strings.Contains(fault, " step: "+step+"\n") {
			return ""
		}
		return fault
	})
}

// outline is what a report needs to know of a scenario's YAML.
type outline struct {
	Pause  string
	Work   string
	Faults []map[string]string
}

func (s *Scenario) outline() (o outline) {
	_ = yaml.Unmarshal([]byte(s.YAML), &o) // A field of another shape is skipped, and the rest are still read.
	return o
}

// Pause returns the scenario's pause, or "" if none of its faults refers to it.
func (s *Scenario) Pause() string {
	o := s.outline()
	for _, fault := range o.Faults {
		for name, value := range fault {
			if name != "do" && strings.Contains(value, "pause") {
				return o.Pause
			}
		}
	}
	return ""
}

// WorstPause names the scenario in which a sweep pauses a holder at the worst moment.
const WorstPause = "worst-pause"

// Hold is how long a holder works and is paused, in seconds. A time that the results do not give is infinite.
type Hold struct{ Work, Pause float64 }

var p99 = regexp.MustCompile(`p99:\s*([^,}]+)`)

// HoldIn returns the times of a cell of WorstPause. Work that varies counts as its 99th percentile.
func (r *Results) HoldIn(c *Cell) Hold {
	o := (&Scenario{YAML: r.scenarioYAML(c.Scenario)}).outline()
	work := cmp.Or(c.Param("work"), o.Work)
	if slow := p99.FindStringSubmatch(work); slow != nil {
		work = slow[1]
	}
	return Hold{Amount(work), Amount(cmp.Or(c.Param("pause"), o.Pause))}
}

// CrashScenario names the first scenario that has cells and whose faults are all crashes, or is "".
func (r *Results) CrashScenario() string {
	names := r.ScenarioNames()
	for _, s := range r.Scenarios {
		if slices.Contains(names, s.Name) && s.OnlyCrashes() {
			return s.Name
		}
	}
	return ""
}

// OnlyCrashes reports whether the scenario has faults, and all of them are crashes.
func (s *Scenario) OnlyCrashes() bool {
	faults := s.outline().Faults
	return len(faults) > 0 && !slices.ContainsFunc(faults, func(fault map[string]string) bool { return fault["do"] != "crash" })
}
