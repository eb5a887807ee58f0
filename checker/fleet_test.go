package checker_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
)

const ttl = 60

// fleet generates histories, a nanosecond at a time, of three servers around a
// lease of ttl and a stock that is read and then written. A holder that outlasts
// its lease loses updates. With no flaw set, the lock is a correct one.
type fleet struct {
	requests int
	// faults is the chance of a fault in each nanosecond.
	faults float64
	// crash is the chance that a worker dies in each nanosecond of a request.
	crash float64
	// intrude is the chance that a worker sets the key although it is not its own, leak that
	// a release or a crash leaves the key there for long, and early that a release precedes its write.
	intrude, leak, early float64
}

type buyer struct {
	name string
	step int
	// wake is when it takes its next step.
	wake  time.Duration
	read  int64
	early bool
}

func (f fleet) generate(seed uint64) *draft {
	random := rand.New(rand.NewPCG(seed, 3))
	chance := func(p float64) bool { return random.Float64() < p }
	upTo := func(n int) time.Duration { return time.Duration(random.IntN(n + 1)) }
	h := &draft{History: history.History{Stock: map[string]int64{"k": 100}, Simulated: true, TTL: ttl, Handoff: ttl / 2}}
	buyers := make([]buyer, 5)
	for i := range buyers {
		buyers[i].name = fmt.Sprintf("s%d.w%d", i%3+1, i/3+1)
	}
	var (
		now, expiry  time.Duration
		owner        *buyer
		begun, ended int
		stock        = h.Stock["k"]
		silent       = chance(0.2)
	)
	add := func(worker string, kind history.Type, op history.Op) *history.Event {
		h.Events = append(h.Events, history.Event{T: now, Worker: worker, Key: "k", Type: kind, Op: op})
		return &h.Events[len(h.Events)-1]
	}
	promise := func(b *buyer, op history.Op) {
		e := add(b.name, history.OK, op)
		owner, expiry = b, now+ttl
		e.Until, e.HasUntil = expiry-upTo(8), !silent
	}
	strike := func(b *buyer) {
		detail := &history.Detail{Node: []string{"n1", "n1,n2", "store", "n1,store"}[random.IntN(4)], For: upTo(ttl) * upTo(2)}
		op, worker := history.Fault, ""
		if kind := random.IntN(9); kind < 6 {
			detail.Effect = []history.Effect{history.Stops, history.Slows, history.Delays, history.Fails, history.Fails, history.Forgets}[kind]
			detail.Note = fmt.Sprintf("met fault %d", len(h.Events))
		} else {
			op, detail.Name = history.Link, []string{history.LinkHeld, history.LinkUnsure, history.LinkDeaf}[kind-6]
		}
		switch victim := random.IntN(4); {
		case detail.Effect == history.Forgets:
			owner, detail.For, detail.Node = nil, 0, "n1"
		case op == history.Link:
			worker, detail.Server = b.name, b.name[:2]
		case victim == 0 || detail.Effect == history.Stops:
			detail.Server = b.name[:2]
		case victim < 3:
			worker = []string{b.name, b.name[:2]}[victim-1]
		}
		add(worker, history.Info, op).Detail = detail
	}
	for ; ended < f.requests; now++ {
		if chance(f.faults) {
			strike(&buyers[random.IntN(len(buyers))])
		}
		for _, i := range random.Perm(len(buyers)) {
			b := &buyers[i]
			if b.step > 0 && chance(f.crash) {
				add(b.name, history.Info, history.Crash)
				if b.step, ended = 0, ended+1; owner == b && chance(f.leak) {
					expiry += 3 * ttl
				}
			}
			if b.step == 2 && !silent && (owner == b && now < expiry && chance(0.01) || chance(f.intrude)) {
				promise(b, history.Renew)
			}
			if now < b.wake || b.step == 0 && begun == f.requests || b.step == 1 && owner != nil && now < expiry && !chance(f.intrude) {
				continue
			}
			switch b.wake = now + upTo(3); b.step {
			case 0:
				begun++
				add(b.name, history.Invoke, history.Deduct)
				add(b.name, history.Invoke, history.Acquire)
			case 1:
				if chance(f.faults) {
					add(b.name, history.Info, history.Acquire)
					add(b.name, history.Fail, history.Deduct)
					b.step, ended = 0, ended+1
					continue
				}
				promise(b, history.Acquire)
				add(b.name, history.OK, history.Read).Left = stock
				if b.read, b.early = stock, chance(f.early); chance(0.15) {
					b.wake += upTo(3 * ttl)
				}
			case 2:
				if !b.early {
					stock = b.read - 1
				}
				add(b.name, history.Invoke, history.Release)
				if owner == b && chance(f.leak) {
					expiry += upTo(2 * ttl)
				} else if owner == b {
					owner = nil
				}
			case 3:
				if b.early {
					stock = b.read - 1
				}
				if chance(5 * f.faults) {
					add(b.name, history.Fail+history.Type(random.IntN(2)), history.Release)
				} else {
					add(b.name, history.OK, history.Release)
				}
				e := add(b.name, history.OK, history.Deduct)
				e.Sold, e.Left, ended = true, b.read-1, ended+1
			}
			b.step = (b.step + 1) % 4
		}
	}
	add("", history.OK, history.Audit).Left = stock
	return h
}

// stay is a call, or a hold, as the brute-force oracles see it.
type stay struct {
	worker string
	// first and last are the events that began and ended it.
	first, last int
	from, to    time.Duration
}

// stays pairs each event that begins something with its worker's next that ends it, or its crash.
func stays(h *draft, begins, ends func(history.Event) bool) []stay {
	var found []stay
	for i, e := range h.Events {
		if !begins(e) {
			continue
		}
		last := i + 1 + slices.IndexFunc(h.Events[i+1:], func(next history.Event) bool {
			return next.Worker == e.Worker && (next.Op == history.Crash || ends(next))
		})
		found = append(found, stay{e.Worker, i, last, e.T, h.Events[last].T})
	}
	return found
}

func holdsOf(h *draft) []stay {
	return stays(h, func(e history.Event) bool { return e.Op == history.Acquire && e.Type == history.OK }, leaves)
}

func callsOf(h *draft, op history.Op) []stay {
	return stays(h, func(e history.Event) bool { return e.Op == op && e.Type == history.Invoke }, func(e history.Event) bool { return e.Op == op })
}

// hindrance says when an event kept a server from the lock nodes, and which
// server. That is "" for all of them.
func hindrance(e history.Event) (from, to time.Duration, server string, ok bool) {
	d := e.Info()
	server = d.Server
	if server == "" && e.Worker != "" {
		server = e.Worker[:2]
	}
	if d.Name == history.LinkHeld {
		return e.T - d.For, e.T, server, d.Node != "store"
	}
	return e.T, e.T + d.For, server, d.Effect == history.Stops || (d.Effect == history.Delays || d.Effect == history.Fails) && d.Node != "store"
}
