package bench

import (
	"time"

	"github.com/lockbench/lockbench/history"
)

// load is what a run was asked to do.
type load struct {
	workers, requests int
	// rate is arrivals per second, or zero.
	rate float64
	// enough says that the requests are just those that fall due before the limit.
	enough bool
	// limit is when the workers were told to stop.
	warmup, limit time.Duration
}

// due is the scheduled start of a request, from 0, at a fixed rate.
func (l load) due(request int) time.Duration {
	return time.Duration(float64(request) / l.rate * float64(time.Second))
}

// meter reads the events that fall in the measured part of a run.
type meter struct {
	load
	from, to time.Duration
	workers  map[string]*buyer
	// released is when each key was given up, if nobody has taken it since.
	released map[string]time.Duration
	// begun is the scheduled starts of the requests that were made.
	begun map[time.Duration]bool

	acquire, endToEnd, handOff        []time.Duration
	sales, answers, turnedAway, trips int
}

// buyer is what one worker is doing.
type buyer struct {
	// started is when its request was due, and asked when it called acquire.
	started, asked time.Duration
	open, waiting  bool
	sales          int
}

// measure turns a run's history into figures.
func measure(h *history.History, l load) sample {
	m := &meter{load: l, workers: map[string]*buyer{}, released: map[string]time.Duration{}, begun: map[time.Duration]bool{}}
	m.to = end(h, l)
	// A run that ends early keeps the same share of itself for the warm-up.
	m.from = time.Duration(float64(l.warmup) * float64(m.to) / float64(l.limit))
	var cutShort int64
	for _, e := range h.Events.All() {
		switch {
		case e.Worker == history.ProbeWorker:
		case e.T <= m.to:
			m.enter(&e)
		case e.T > l.limit && e.Op == history.Deduct && e.Type == history.Fail:
			cutShort++
		}
	}
	backlog := m.addUnfinished()
	s := m.sample()
	s.cutShort = cutShort
	if m.to < l.limit {
		s.notes = append(s.notes, "the stock or the requests ran out, so less than --duration was measured")
	} else if l.rate > 0 && backlog > l.workers+l.requests/20 {
		s.notes = append(s.notes, "it fell behind the rate, so its end-to-end latencies are lower bounds that grow with --duration")
	}
	return s
}

// end is the limit, or the moment at which the stock or the requests ran out.
func end(h *history.History, l load) time.Duration {
	answered := 0
	for _, e := range h.Events.Of(history.Deduct) {
		if e.T > l.limit {
			break
		} else if e.Type == history.Invoke || e.Worker == history.ProbeWorker {
			continue
		}
		answered++
		if soldOut := e.Type == history.OK && !e.Sold; soldOut || answered == l.requests && !l.enough {
			return e.T
		}
	}
	return l.limit
}

func (m *meter) enter(e *history.Event) {
	if e.Op == history.Command && e.T > m.from {
		m.trips++
	}
	if e.Op != history.Deduct && e.Op != history.Acquire && e.Op != history.Release && e.Op != history.Crash {
		return
	}
	b := m.workers[e.Worker]
	if b == nil {
		b = new(buyer)
		m.workers[e.Worker] = b
	}
	switch invoke := e.Type == history.Invoke; {
	case e.Op == history.Crash:
		b.open, b.waiting = false, false
	case e.Op == history.Deduct && invoke:
		if b.open, b.started = true, e.T; e.HasUntil {
			b.started, m.begun[e.Until] = e.Until, true
		}
	case e.Op == history.Deduct:
		m.answer(e, b)
	case e.Op == history.Acquire && invoke:
		b.waiting, b.asked = true, e.T
	case e.Op == history.Acquire:
		m.acquired(e, b)
	case invoke:
		m.released[e.Key] = e.T
	}
}

func (m *meter) answer(e *history.Event, b *buyer) {
	if b.open = false; e.T <= m.from {
		return
	}
	if m.answers++; e.Type == history.Fail {
		m.turnedAway++
		return
	}
	m.endToEnd = append(m.endToEnd, e.T-b.started)
	if e.Type == history.OK && e.Sold {
		m.sales++
		b.sales++
	}
}

func (m *meter) acquired(e *history.Event, b *buyer) {
	if b.waiting = false; e.Type != history.OK {
		return
	}
	released, free := m.released[e.Key]
	if delete(m.released, e.Key); e.T <= m.from {
		return
	}
	m.acquire = append(m.acquire, e.T-b.asked)
	if free && b.asked < released {
		m.handOff = append(m.handOff, e.T-released)
	}
}

// addUnfinished counts each request that has no answer at the end with the time
// that it has taken so far, and returns their number. Without them, a worker
// that starves or a queue that grows would only make the latencies look better.
func (m *meter) addUnfinished() int {
	finished := len(m.endToEnd)
	for _, b := range m.workers {
		if b.open {
			m.endToEnd = append(m.endToEnd, m.to-b.started)
		}
		if b.waiting {
			m.acquire = append(m.acquire, m.to-b.asked)
		}
	}
	for i := 0; m.rate > 0 && i < m.requests && m.due(i) < m.to; i++ {
		if !m.begun[m.due(i)] {
			m.endToEnd = append(m.endToEnd, m.to-m.due(i))
		}
	}
	return len(m.endToEnd) - finished
}
