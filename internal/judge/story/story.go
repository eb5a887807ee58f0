// Package story picks out the part of a history that explains its verdicts.
package story

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/results"
)

const maxWorkers = 6

// focus is the key, the workers and the time that a story is about.
type focus struct {
	events   []history.Event
	key      string
	workers  []string
	from, to time.Duration
	// moments are the times at which a worker's request matters.
	moments []time.Duration
	broke   []violation
	// whole says that from and to take in every buyer.
	whole bool
	// told holds the events of the requests that were under way at those moments.
	told []*history.Event
	// node is the lock node whose keys the story follows, or "".
	node string
	// origin is the moment from which the story counts its times.
	origin time.Duration
}

type violation struct {
	property checker.Property
	*checker.Witness
}

// Tell returns the story of a judged history. Its times count from the history's origin.
func Tell(h *history.History, report checker.Report) *results.Story {
	f := &focus{broke: nearby(report), origin: h.Origin()}
	f.key, f.events = excerpt(&h.Events, f.broke)
	for _, v := range f.broke {
		f.includeViolation(v)
	}
	if f.broke == nil {
		f.includeFaults()
	}
	f.widen()
	f.chooseRequests()
	f.includeSellers()
	story := &results.Story{Key: f.key, Caption: f.caption(report), Lines: f.lines(), Timeline: f.withWholeRun().timeline(h)}
	countFrom(f.origin, story)
	return story
}

// countFrom makes every time in a story relative to origin.
func countFrom(origin time.Duration, s *results.Story) {
	for i := range s.Lines {
		s.Lines[i].At -= origin
	}
	t := &s.Timeline
	t.From, t.To = t.From-origin, t.To-origin
	for _, lane := range t.Lanes {
		for i := range lane.Spans {
			lane.Spans[i].From -= origin
			lane.Spans[i].To -= origin
		}
		for i := range lane.Steps {
			lane.Steps[i].At -= origin
		}
	}
	for i := range t.Owners {
		o := &t.Owners[i]
		o.From, o.To = o.From-origin, o.To-origin
		for j := range o.Renewals {
			o.Renewals[j] -= origin
		}
	}
	for i := range t.Stock {
		t.Stock[i].At -= origin
	}
	for i := range t.Marks {
		t.Marks[i].At -= origin
	}
}

// nearby returns, in order of time, the violation that matters most and those
// on its key that are close enough to share a picture with it.
func nearby(report checker.Report) []violation {
	var broke []violation
	for _, property := range checker.ByImportance {
		if w := report.Findings[property].Witness; w != nil && (broke == nil || broke[0].near(w)) {
			broke = append(broke, violation{property, w})
		}
	}
	slices.SortStableFunc(broke, func(a, b violation) int {
		return cmp.Or(cmp.Compare(a.At, b.At), slices.Index(checker.Properties, a.property)-slices.Index(checker.Properties, b.property))
	})
	return broke
}

// isWait reports whether the violation is that buyers were kept waiting.
func (v violation) isWait() bool {
	return v.property == checker.Progress || v.property == checker.Handoff
}

func (v violation) near(other *checker.Witness) bool {
	return other.Key == v.Key && max(other.From-v.At, v.From-other.At) <= v.At-v.From
}

func (f *focus) includeViolation(v violation) {
	f.include(v.From, v.At, v.Workers...)
	switch v.property {
	case checker.Progress:
		// The story goes on to the probe that failed, or else to the newcomer that was served after a stall.
		var last *history.Event
		for i := range f.events {
			if e := &f.events[i]; e.Op == history.Probe && e.Type != history.Invoke && e.T >= v.At && (last == nil || e.Type == history.Fail) {
				if last = e; e.Type == history.Fail {
					break
				}
			}
		}
		if last != nil {
			f.include(last.T, last.T, last.Worker)
		}
	case checker.Stock:
		// The sale that the last one repeats or undoes may lie wholly between the witness's ends.
		var last *history.Event
		events := f.between(v.From, v.At)
		for i := len(events) - 1; i >= 0; i-- {
			if e := &events[i]; e.Op != history.Deduct || !e.Sold || e.Key != v.Key || !slices.Contains(v.Workers, e.Worker) {
				continue
			} else if last == nil {
				last = e
			} else if e.Worker != last.Worker && e.Left == last.Left {
				f.include(e.T, e.T)
				break
			}
		}
	}
}

func (f *focus) include(from, to time.Duration, workers ...string) {
	if f.moments == nil {
		f.from, f.to = from, to
	}
	f.from, f.to, f.moments = min(f.from, from), max(f.to, to), append(f.moments, from, to)
	for _, worker := range workers {
		if worker != "" && len(f.workers) < maxWorkers && !slices.Contains(f.workers, worker) {
			f.workers = append(f.workers, worker)
		}
	}
}

// includeFaults is for a run in which nothing broke. It follows the first two
// faults, and the buyers from the first on until a second worker has served one.
func (f *focus) includeFaults() {
	const maxServed = 40
	start := max(0, slices.IndexFunc(f.events, func(e history.Event) bool { return fired(&e) }))
	faults, served := 0, 0
	for i := start; i < len(f.events); i++ {
		e := &f.events[i]
		enough := served >= maxServed || served > 0 && len(f.workers) > 1
		if enough && e.T > f.to || history.IsProbe(e.Worker) && (served > 0 || e.Worker != history.ProbeWorker) {
			break
		}
		if fired(e) && faults < 2 {
			faults++
			f.include(e.T, e.T+max(0, min(e.Info().For, f.events[len(f.events)-1].T-e.T)), f.struckWorker(e))
		} else if !enough && e.Key == f.key && (e.Op == history.Deduct && e.Type == history.OK || e.Op == history.Release && e.Type == history.Invoke) {
			if served++; served == 1 || !slices.Contains(f.workers, e.Worker) {
				f.include(e.T, e.T, e.Worker)
			}
		}
	}
}

// struckWorker returns the worker that a fault names. It is "" if the fault names
// only a server, as one does on a command that belongs to no request.
func (f *focus) struckWorker(fault *history.Event) string {
	if slices.ContainsFunc(f.events, func(e history.Event) bool { return isCall(e.Op) && e.Worker == fault.Worker }) {
		return fault.Worker
	}
	return ""
}

// isCall reports whether an operation is a step of a worker's request.
func isCall(op history.Op) bool {
	return slices.Contains([]history.Op{history.Deduct, history.Acquire, history.Renew, history.Release, history.Read}, op)
}

func fired(e *history.Event) bool { return e.Op == history.Fault && e.Type == history.Info }

// withWholeRun widens the picture to all of a small run, if the story is most of it.
func (f *focus) withWholeRun() *focus {
	const maxRequests = 12
	whole, requests := *f, 0
	whole.workers, whole.moments = slices.Clone(f.workers), slices.Clone(f.moments)
	for i := range f.events {
		if e := &f.events[i]; e.Op == history.Deduct && e.Key == f.key && !history.IsProbe(e.Worker) {
			if e.Type == history.Invoke {
				requests++
			}
			if requests > maxRequests {
				return f
			}
			whole.include(e.T, e.T, e.Worker)
		}
	}
	if (whole.to-whole.from)/3 > f.to-f.from {
		return f
	}
	whole.whole = true
	// The picture also labels each further sale.
	whole.told = nil
	whole.eachRequest(func(request []*history.Event) {
		if slices.Contains(f.told, request[0]) || request[len(request)-1].Sold {
			whole.told = append(whole.told, request...)
		}
	})
	return &whole
}
