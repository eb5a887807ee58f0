package story

import (
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// caption says what broke, or else what the run survived.
func (f *focus) caption(report checker.Report) string {
	stock := report.Findings[checker.Stock]
	for _, property := range checker.ByImportance {
		switch w := report.Findings[property].Witness; {
		case w == nil:
		case property == checker.Stock:
			return w.Sentence + "." + f.theft()
		case property == checker.Progress || stock.Verdict != checker.Held || stock.Excused:
			return w.Sentence + "."
		case property == checker.Handoff:
			return w.Sentence + ". The stock stayed right."
		default:
			return w.Sentence + ". The stock stayed right" + f.refusal() + "."
		}
	}
	held := slices.ContainsFunc(checker.Properties, func(p checker.Property) bool { return report.Findings[p].Verdict == checker.Held })
	for _, property := range checker.ByImportance {
		switch finding := report.Findings[property]; {
		case finding.Verdict != checker.Unknown:
		case held:
			return "No verdict on " + string(property) + ": " + finding.Reason + "."
		default:
			return "No verdict: " + finding.Reason + "."
		}
	}
	switch {
	case !held:
		return "Nothing to check: " + stock.Reason + "."
	case report.Kind != "":
		// What is excused, or is no duty, may still have broken.
		return "Every duty was kept" + f.survived() + "."
	}
	return "Nothing broke" + f.survived() + "."
}

// theft tells of the first key that one of the story's workers lost to another's release, or to a node.
func (f *focus) theft() string {
	for _, o := range f.owners() {
		switch {
		case !slices.Contains(f.workers, o.Worker):
		case o.End == history.KeyDelete && o.EndedBy != "" && o.EndedBy != o.Worker:
			return " " + o.EndedBy + " deleted " + o.Worker + "'s key."
		case o.End == history.KeyLost:
			return " " + f.node + " lost " + o.Worker + "'s key."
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
func (f *focus) survived() string {
	events := f.between(f.from, f.to)
	first := slices.IndexFunc(events, func(e history.Event) bool { return fired(&e) && f.concerns(&e) && e.Info().Note != "" })
	if first < 0 {
		return ""
	}
	fault := &events[first]
	text := ": " + tellFault(fault)
	// The key may outlast the story, so follow it to the end of the history.
	onwards := *f
	onwards.from, onwards.to = fault.T-1, f.events[len(f.events)-1].T
	owners := onwards.owners()
	if len(owners) == 0 || owners[0].From > fault.T {
		return text
	}
	switch o := owners[0]; {
	case o.End == history.KeyExpire && f.node == "":
		return text + ", and " + o.Worker + "'s promise ran out at " + words.Duration(o.To-f.origin)
	case o.End == history.KeyExpire:
		return text + ", and the key expired at " + words.Duration(o.To-f.origin)
	case len(o.Renewals) > 0:
		return text + ", and the key was renewed " + words.Count(len(o.Renewals), "time")
	case o.End == history.KeyDelete && o.EndedBy == o.Worker && o.Worker != "":
		return text + ", and " + o.Worker + " kept the key until it released it"
	}
	return text
}
