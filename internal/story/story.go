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
	// node is the lock node whose keys the story follows, or "".
	node string
}

type violation struct {
	property checker.Property
	*checker.Witness
}

// Tell returns the story of a judged history.
func Tell(h *history.History, report checker.Report) *results.Story {
	f := &focus{events: h.Events}
	caption := "Nothing broke."
	for _, property := range checker.ByImportance {
		switch finding := report.Findings[property]; {
		case finding.Verdict == checker.Unknown && f.broke == nil:
			caption = "No verdict: " + finding.Reason + "."
		case finding.Witness == nil:
		case f.broke == nil:
			f.key, caption = finding.Witness.Key, finding.Witness.Sentence+"."
			fallthrough
		case finding.Witness.Key == f.key:
			f.broke = append(f.broke, violation{property, finding.Witness})
		}
	}
	slices.SortStableFunc(f.broke, func(a, b violation) int { return cmp.Compare(a.At, b.At) })
	for _, v := range f.broke {
		f.include(v.From, v.At, v.Workers...)
	}
	if f.broke == nil {
		f.includeFaults()
	}
	f.widen()
	return &results.Story{Key: f.key, Caption: caption, Lines: f.lines(), Timeline: f.timeline(h)}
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
// faults, and the first few buyers to be served from the first on.
func (f *focus) includeFaults() {
	start := max(0, slices.IndexFunc(f.events, func(e history.Event) bool { return e.Op == history.Fault && e.Type == history.Info }))
	faults, served := 0, 0
	for i := start; i < len(f.events) && (served < 3 || f.events[i].T <= f.to); i++ {
		e := &f.events[i]
		if f.key = cmp.Or(f.key, e.Key); e.Op == history.Fault && e.Type == history.Info && faults < 2 {
			faults++
			f.include(e.T, e.T+e.Info().For, e.Worker)
		} else if (e.Op == history.Deduct || e.Op == history.Release) && e.Type == history.OK && e.Key == f.key && served < 3 {
			if !slices.Contains(f.workers, e.Worker) {
				served++
			}
			f.include(e.T, e.T, e.Worker)
		}
	}
}

// widen takes in the acquire before the first moment and the answer after the last.
func (f *focus) widen() {
	from, to := f.from, f.to
	f.eachRequest(func(events []*history.Event) {
		start := slices.IndexFunc(events, func(e *history.Event) bool { return e.Op == history.Acquire && e.Type == history.OK })
		from = min(from, events[max(0, start)].T)
		// A request that goes on for long after the violation is cut short.
		if last := events[len(events)-1].T; events[max(0, start)].T <= f.to && last-f.to <= max(f.to-f.from, time.Second) {
			to = max(to, last)
		}
	})
	f.from, f.to = from, to
	// A lock node records its key a little before the holder hears of it.
	for _, e := range f.between(f.from-time.Second, f.to) {
		if e.Op == history.Key && e.Key == f.key && (f.node == "" || e.Info().Name == history.KeyLost || e.Info().Node < f.node) {
			if f.node = e.Info().Node; e.Info().Name == history.KeyLost {
				break
			}
		}
	}
}

func (f *focus) between(from, to time.Duration) []history.Event {
	first, _ := slices.BinarySearchFunc(f.events, from, func(e history.Event, t time.Duration) int { return cmp.Compare(e.T, t) })
	end, _ := slices.BinarySearchFunc(f.events, to+1, func(e history.Event, t time.Duration) int { return cmp.Compare(e.T, t) })
	return f.events[first:end]
}

// eachRequest visits the events of each request, by one of the story's workers,
// that was under way at one of its moments. In a log of lock calls alone, a
// request runs from an acquire to its release.
func (f *focus) eachRequest(visit func([]*history.Event)) {
	open := make([][]*history.Event, len(f.workers))
	finish := func(worker int, end time.Duration) {
		events := open[worker]
		open[worker] = nil
		// A request that starts at the very instant of a moment merely follows it.
		during := func(t time.Duration) bool { return t <= end && (events[0].T < t || events[0].T == t && t == f.from) }
		if events != nil && slices.ContainsFunc(f.moments, during) {
			visit(events)
		}
	}
	for i := range f.events {
		e := &f.events[i]
		if e.Op == history.Command || e.Op == history.Fault || e.Key != f.key && e.Op != history.Crash {
			continue
		}
		worker := slices.Index(f.workers, e.Worker)
		if worker < 0 || open[worker] == nil && e.Type != history.Invoke {
			continue
		}
		open[worker] = append(open[worker], e)
		if begun := open[worker][0].Op; e.Op == history.Crash || e.Type != history.Invoke &&
			(e.Op == history.Deduct || begun != history.Deduct && (e.Op == history.Release || e.Op == begun && e.Type != history.OK)) {
			finish(worker, e.T)
		}
	}
	for worker := range open {
		finish(worker, history.UntilRelease)
	}
}
