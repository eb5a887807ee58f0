package story

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/results"
)

// maxPoints bounds each series of a timeline. More could not be told apart.
const maxPoints = 150

func (f *focus) timeline(h *history.History) results.Timeline {
	t := results.Timeline{From: f.from, To: max(f.to, f.from+time.Microsecond), Whole: f.whole, Node: f.node}
	length := func(s results.Span) time.Duration { return s.To - s.From }
	for _, worker := range f.workers {
		t.Lanes = append(t.Lanes, results.Lane{Worker: worker, Spans: thin(f.spans(worker), length), Steps: f.steps(worker)})
	}
	if spans := f.otherSellers(); spans != nil {
		t.Lanes = append(t.Lanes, results.Lane{Worker: results.OtherWorkers, Spans: thin(spans, length)})
	}
	t.Owners = thin(f.owners(), func(o results.Ownership) time.Duration { return o.To - o.From })
	for i := range t.Owners {
		t.Owners[i].Renewals = t.Owners[i].Renewals[:min(len(t.Owners[i].Renewals), maxPoints)]
	}
	if initial, ok := h.Stock[f.key]; ok {
		t.Stock = f.stock(initial)
	}
	for _, e := range f.between(f.from, f.to) {
		if fired(&e) && f.concerns(&e) && len(t.Marks) < maxPoints {
			t.Marks = append(t.Marks, results.Mark{At: e.T, Who: victim(&e), Fault: e.Info().Name, Note: e.Info().Note})
		}
	}
	for _, v := range f.broke {
		t.Marks = append(t.Marks, results.Mark{At: v.At, Broke: v.property})
	}
	return t
}

// thin keeps the longest maxPoints items, in their order.
func thin[T any](items []T, length func(T) time.Duration) []T {
	if len(items) <= maxPoints {
		return items
	}
	lengths := make([]time.Duration, len(items))
	for i, item := range items {
		lengths[i] = length(item)
	}
	slices.Sort(lengths)
	shortest := lengths[len(lengths)-maxPoints]
	longer, _ := slices.BinarySearch(lengths, shortest+1)
	ties := maxPoints - (len(lengths) - longer)
	return slices.DeleteFunc(items, func(item T) bool {
		if length(item) == shortest {
			ties--
			return ties < 0
		}
		return length(item) < shortest
	})
}

// clip cuts a span to the story's time, and reports whether any of it is left.
func (f *focus) clip(from, to *time.Duration) bool {
	*from, *to = max(*from, f.from), min(*to, f.to)
	return *from < *to
}

func (f *focus) spans(worker string) []results.Span {
	var (
		spans []results.Span
		open  results.Span
	)
	add := func(s results.Span) {
		if s.State != "" && f.clip(&s.From, &s.To) {
			spans = append(spans, s)
		}
	}
	enter := func(state results.State, at time.Duration) {
		open.To = at
		add(open)
		open = results.Span{From: at, State: state}
	}
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		switch e := &f.events[i]; {
		case e.Op == history.Fault:
			// A history that gives no effects still names its faults.
			if fired(e) && (e.Info().Effect == history.Stops || e.Info().Name == "pause") && e.Strikes(worker) {
				add(results.Span{From: e.T, To: e.T + e.Info().For, State: results.Frozen})
			}
		case e.Worker != worker:
		case e.Op == history.Crash:
			enter(results.Dead, e.T)
		case e.Key != f.key:
		case e.Op == history.Deduct && e.Type == history.Invoke:
			enter(results.Working, e.T)
		case e.Op == history.Acquire && e.Type == history.Invoke:
			open.State = ""
			enter(results.Waiting, e.T)
		case e.Op == history.Acquire && e.Type == history.OK:
			enter(results.Holding, e.T)
		case e.Op == history.Acquire || e.Op == history.Deduct || e.Op == history.Release && e.Type == history.Invoke:
			enter("", e.T)
		}
	}
	enter("", f.to)
	return spans
}

func (f *focus) steps(worker string) []results.Step {
	var steps []results.Step
	read := false
	for _, e := range f.told {
		if e.Worker != worker {
			continue
		}
		step := results.Step{At: e.T, Last: e.Op == history.Deduct}
		switch {
		case e.Op == history.Read && e.Left >= 0:
			step.Text, read = fmt.Sprintf("read %d", e.Left), true
		case e.Op != history.Deduct:
		case e.Type == history.Invoke:
			read = false
		case e.Sold:
			step.Text = fmt.Sprintf("wrote %d", e.Left)
		case e.Type == history.OK:
			step.Text = "sold out"
		case e.Type == history.Info:
			step.Text = "no answer"
		case read:
			step.Text = "no sale"
		default:
			step.Text = "turned away"
		}
		if step.Text != "" && f.from <= e.T && e.T <= f.to && len(steps) < maxPoints {
			steps = append(steps, step)
		}
	}
	return steps
}

func (f *focus) owners() []results.Ownership {
	var (
		owners []results.Ownership
		open   *results.Ownership
		until  time.Duration
	)
	end := func(at time.Duration, how, by string) {
		if open == nil {
			return
		}
		if open.To, open.End, open.EndedBy = at, how, by; f.node == "" && until < at {
			open.To, open.End, open.EndedBy = until, history.KeyExpire, ""
		}
		if f.clip(&open.From, &open.To) {
			owners = append(owners, *open)
		}
		open = nil
	}
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		switch e := &f.events[i]; f.change(e, open) {
		case "":
		case history.KeySet, history.KeyRestore:
			// The history does not say what became of a key that is set again.
			end(e.T, "", "")
			open, until = &results.Ownership{Worker: e.Worker, From: e.T}, e.Until
		case history.KeyExtend:
			if until = e.Until; open != nil && e.T >= f.from {
				open.Renewals = append(open.Renewals, e.T)
			}
		default:
			end(e.T, f.change(e, open), e.Worker)
		}
	}
	end(f.to, "", "")
	return owners
}

// change says what an event did to the story's key: by what the node saw, or
// else by what the lock's holders were told.
func (f *focus) change(e *history.Event, open *results.Ownership) string {
	owns := open != nil && open.Worker == e.Worker
	switch {
	case e.Key != f.key:
	case f.node != "":
		if e.Op == history.Key && e.Info().Node == f.node {
			return e.Info().Name
		}
	case e.Op == history.Acquire && e.Type == history.OK && e.HasUntil && e.Until != history.UntilRelease:
		return history.KeySet
	case e.Op == history.Renew && e.Type == history.OK && owns:
		return history.KeyExtend
	case e.Op == history.Release && e.Type == history.Invoke && owns:
		return history.KeyDelete
	}
	return ""
}

func (f *focus) stock(initial int64) []results.Level {
	levels := []results.Level{{At: f.from, Left: initial}}
	sold := map[int64]bool{}
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		e := &f.events[i]
		if e.Op != history.Deduct || !e.Sold || e.Key != f.key {
			continue
		}
		level := results.Level{At: e.T, Left: e.Left, Again: sold[e.Left] || e.Left >= initial}
		// Answers can overtake each other, so the first sale of an item never raises the stock.
		if sold[e.Left] = true; !level.Again {
			level.Left = min(level.Left, levels[len(levels)-1].Left)
		}
		if e.T < f.from {
			levels[0].Left = level.Left
		} else {
			levels = append(levels, level)
		}
	}
	// A long fall is drawn from every few sales. Items sold again stay.
	every := len(levels)/maxPoints + 1
	var kept []results.Level
	for i, level := range levels {
		if i%every == 0 || i == len(levels)-1 || level.Again && len(kept) < maxPoints {
			kept = append(kept, level)
		}
	}
	return kept
}
