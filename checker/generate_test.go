package checker_test

import (
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/lockbench/lockbench/history"
)

// shop generates histories from a simple model of workers around one lock and
// one counter, with the chance of each kind of trouble as a parameter.
type shop struct {
	workers, requests int
	stock             int64
	// intrude is the chance that a waiter goes in although the lock is held.
	intrude float64
	// stale is the chance that a sale writes from its own read and not the counter.
	stale float64
	// garble is the chance that an answer or the audit is off by one.
	garble float64
	// unknown is the chance that a request's answer is lost, and crash that its worker dies.
	unknown, crash float64
	// ttl bounds the promises. At zero the lock promises nothing.
	ttl time.Duration
	// unlocked leaves the lock out.
	unlocked bool
	// coarse makes a history that is not simulated, so that equal times prove no order.
	coarse bool
}

// draft is a history with its events unpacked, for tests to edit and for oracles to read.
type draft struct {
	history.History
	Events []history.Event
}

func (d *draft) packed() *history.History {
	h := d.History
	h.Events = history.LogOf(d.Events...)
	return &h
}

type clerk struct {
	name   string
	step   int
	read   int64
	answer history.Event
}

func (s shop) generate(seed uint64) *draft {
	random := rand.New(rand.NewPCG(seed, 1))
	chance := func(p float64) bool { return p > 0 && random.Float64() < p }
	h := &draft{History: history.History{Stock: map[string]int64{"k": s.stock}, Simulated: !s.coarse}}
	clerks := make([]clerk, s.workers)
	for i := range clerks {
		clerks[i].name = "w" + strconv.Itoa(i)
	}
	var (
		now                  time.Duration
		inside, begun, ended int
		stock                = s.stock
	)
	add := func(c *clerk, e history.Event) {
		now += time.Duration(random.IntN(3)) // A third of the events share their time.
		if e.T, e.Worker, e.Key = now, c.name, "k"; e.HasUntil {
			e.Until += now
		}
		if !s.unlocked || e.Op == history.Deduct || e.Op == history.Crash || e.Op == history.Audit {
			h.Events = append(h.Events, e)
		}
	}
	promise := func(op history.Op) history.Event {
		return history.Event{Type: history.OK, Op: op, HasUntil: s.ttl > 0, Until: time.Duration(random.Int64N(int64(s.ttl)+2)) - 1}
	}
	for ended < s.requests {
		c := &clerks[random.IntN(len(clerks))]
		if c.step > 0 && chance(s.crash) {
			add(c, history.Event{Type: history.Info, Op: history.Crash})
			if 1 < c.step && c.step < 4 {
				inside--
			}
			c.step, ended = 0, ended+1
			continue
		}
		switch c.step {
		case 0:
			if begun == s.requests {
				continue
			}
			begun++
			add(c, history.Event{Type: history.Invoke, Op: history.Deduct})
			add(c, history.Event{Type: history.Invoke, Op: history.Acquire})
		case 1:
			if inside > 0 && !s.unlocked && !chance(s.intrude) {
				continue
			}
			inside, c.read = inside+1, stock
			add(c, promise(history.Acquire))
		case 2:
			if s.ttl > 0 && chance(0.3) {
				add(c, promise(history.Renew))
				continue
			}
			if !chance(s.stale) {
				c.read = stock
			}
			c.answer = history.Event{Type: history.OK, Op: history.Deduct, Sold: c.read > 0, Left: max(0, c.read-1)}
			lost := chance(s.unknown)
			if c.answer.Sold && (!lost || chance(0.5)) {
				stock = c.answer.Left
			}
			if lost {
				c.answer = history.Event{Type: history.Info, Op: history.Deduct}
			} else if chance(s.garble) {
				c.answer.Sold, c.answer.Left = chance(0.8), c.answer.Left+int64(random.IntN(3))-1
			}
		case 3:
			inside--
			add(c, history.Event{Type: history.Invoke, Op: history.Release})
		case 4:
			add(c, history.Event{Type: history.OK, Op: history.Release})
			add(c, c.answer)
			ended++
		}
		c.step = (c.step + 1) % 5
	}
	if chance(s.garble) {
		stock += int64(random.IntN(3)) - 1
	}
	add(&clerk{}, history.Event{Type: history.OK, Op: history.Audit, Left: stock})
	return h
}
