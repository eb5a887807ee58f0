package story

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
)

// widen takes in the acquire before the first moment and the answer after the last.
func (f *focus) widen() {
	from, to := f.from, f.to
	f.eachRequest(func(events []*history.Event) {
		from = min(from, begins(events))
		// A request that goes on for long after the violation is cut short.
		if last := events[len(events)-1].T; last-f.to <= max(f.to-f.from, time.Second) {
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

// chooseRequests sets the events that are told, from the story's workers and moments.
func (f *focus) chooseRequests() {
	f.told = nil
	f.eachRequest(func(events []*history.Event) { f.told = append(f.told, events...) })
}

func (f *focus) between(from, to time.Duration) []history.Event {
	first, _ := slices.BinarySearchFunc(f.events, from, func(e history.Event, t time.Duration) int { return cmp.Compare(e.T, t) })
	end, _ := slices.BinarySearchFunc(f.events, to+1, func(e history.Event, t time.Duration) int { return cmp.Compare(e.T, t) })
	return f.events[first:end]
}

// begins is when a request stopped waiting: when it got the lock, or else read
// the stock, or else ended.
func begins(request []*history.Event) time.Duration {
	first := slices.IndexFunc(request, func(e *history.Event) bool {
		return e.Op == history.Acquire && e.Type == history.OK || e.Op == history.Read
	})
	if first < 0 {
		first = len(request) - 1
	}
	return request[first].T
}

// waitedInVain reports whether a worker's request, or its call to acquire, is the
// wait that broke progress or handoff.
func (f *focus) waitedInVain(worker string, from, to time.Duration) bool {
	return slices.ContainsFunc(f.broke, func(v violation) bool {
		return v.isWait() && slices.Contains(v.Workers, worker) && from < v.At && v.At <= to
	})
}

// eachRequest visits the events of each request, by one of the story's workers,
// that was under way at one of its moments. In a log of lock calls alone, a
// request runs from an acquire to its release.
func (f *focus) eachRequest(visit func([]*history.Event)) {
	open := make([][]*history.Event, len(f.workers))
	finish := func(worker int, end time.Duration) {
		events := open[worker]
		open[worker] = nil
		if events == nil {
			return
		}
		// A request that starts at the very instant of a moment merely follows it.
		begun := begins(events)
		during := func(t time.Duration) bool { return begun <= t && t <= end && (events[0].T < t || t == f.moments[0]) }
		if slices.ContainsFunc(f.moments, during) || f.waitedInVain(events[0].Worker, events[0].T, end) {
			visit(events)
		}
	}
	for i := range f.events {
		e := &f.events[i]
		if e.Op != history.Crash && (!isCall(e.Op) || e.Key != f.key) {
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
