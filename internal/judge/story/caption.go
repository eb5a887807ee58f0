package story

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// caption says what broke, or else what the run survived.
func (f *focus) caption(report checker.Report, t *results.Timeline) string {
	for _, property := range checker.ByImportance {
		switch w := report.Findings[property].Witness; {
		case w == nil:
		case property == checker.Stock:
			return w.Sentence + "." + f.theft(t)
		case property == checker.Progress || report.Findings[checker.Stock].Verdict != checker.Held:
			return w.Sentence + "."
		default:
			return w.Sentence + ". The stock stayed right" + f.refusal() + "."
		}
	}
	held := false
	for _, property := range checker.ByImportance {
		finding := report.Findings[property]
		if finding.Verdict == checker.Unknown {
			return "No verdict: " + finding.Reason + "."
		}
		held = held || finding.Verdict == checker.Held
	}
	if !held {
		return "Nothing to check: " + report.Findings[checker.Stock].Reason + "."
	}
	return "Nothing broke" + survived(t) + "."
}

// theft tells of the first key that one of the story's workers lost to another's release, or to a node.
func (f *focus) theft(t *results.Timeline) string {
	for _, o := range t.Owners {
		switch {
		case !slices.Contains(f.workers, o.Worker):
		case o.End == history.KeyDelete && o.EndedBy != "" && o.EndedBy != o.Worker:
			return " " + o.EndedBy + " deleted " + o.Worker + "'s key."
		case o.End == history.KeyLost && t.Node != "":
			return " " + t.Node + " lost " + o.Worker + "'s key."
		}
	}
	return ""
}

// refusal gives the reason why a told request that had read the stock sold nothing.
func (f *focus) refusal() string {
	read := false
	for _, e := range f.told {
		if e.Op == history.Deduct && e.Type == history.Fail && read {
			return because(e)
		}
		read = e.Op == history.Read || read && e.Op != history.Deduct
	}
	return ""
}

func because(e *history.Event) string {
	if note := e.Info().Note; note != "" {
		return ": " + strings.TrimPrefix(note, "nothing was sold: ")
	}
	return ""
}

// survived tells the first fault, and what became of the key that was set at the time.
func survived(t *results.Timeline) string {
	first := slices.IndexFunc(t.Marks, func(m results.Mark) bool { return m.Note != "" })
	if first < 0 {
		return ""
	}
	fault := t.Marks[first]
	text := ": " + strings.TrimSpace(fault.Who+" "+fault.Note)
	owner := slices.IndexFunc(t.Owners, func(o results.Ownership) bool { return o.From <= fault.At && fault.At <= o.To })
	if owner < 0 {
		return text
	}
	switch o := t.Owners[owner]; {
	case o.End == history.KeyExpire:
		return text + ", and the key expired at " + words.Duration(o.To)
	case len(o.Renewals) > 0:
		return text + ", and the key was renewed " + words.Count(len(o.Renewals), "time")
	case o.End == history.KeyDelete && o.EndedBy == o.Worker:
		return text + ", and " + o.Worker + " kept the key until it released it"
	}
	return text
}
