package judge

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/plan"
)

// Most places for a fault are alike: one more poll that would have failed anyway, or
// the same moment with the workers renamed. This file sums up the state of a run at
// each placement, so that a search can try one of each. The state is seen from the
// worker at the placement, and names no worker and no time:
//
//   - the command, the one before it, and whether it wins the lock;
//   - who is inside, who believes that they hold the lock, and whose key Redis has;
//   - who is waiting, and whether more buyers are to come;
//   - the faults that are still in force, and the marks that earlier ones have left.

// explore returns the state at each placement of a traced run. With all unset, it
// keeps only the first placement of each state.
func explore(h *history.History, placements []plan.Placement, requests int, all bool) []engine.Position {
	var (
		positions []engine.Position
		events    = &h.Events
		seen      = map[uint64]bool{}
		v         = view{ttl: h.TTL, toCome: requests, workers: map[string]*workerView{}, owners: map[keyOnNode]string{}}
		// Keys' changes are recorded late, so they go by their time and the rest by their count.
		next, nextKey, counted int
	)
	for _, p := range placements {
		for ; next < events.Len() && counted < p.Events; next++ {
			if events.Op(next) != history.Key {
				v.follow(events.At(next))
				counted++
			}
		}
		for ; nextKey < events.Len() && events.Time(nextKey) <= p.At; nextKey++ {
			if events.Op(nextKey) == history.Key {
				v.followKey(events.At(nextKey))
			}
		}
		if position := v.position(p); all || !seen[position.State] {
			seen[position.State], positions = true, append(positions, position)
		}
	}
	return positions
}

// view is a history up to some point.
type view struct {
	ttl     time.Duration
	toCome  int
	workers map[string]*workerView
	owners  map[keyOnNode]string
	marks   []mark
}

type keyOnNode struct{ item, node string }

type workerView struct {
	item            string
	request         int
	waiting, inside bool
	until           time.Duration
}

// mark is a fault, or something that went wrong for a worker.
type mark struct {
	what, stage string
	// who is a worker or a server, or empty for a node. request is that worker's at the time.
	who     string
	request int
	// A mark lasts until end. If it lingers, it may have changed the lock's own
	// state for good, and counts after that too.
	length, end time.Duration
	lingers     bool
}

func (v *view) worker(name string) *workerView {
	if v.workers[name] == nil {
		v.workers[name] = &workerView{}
	}
	return v.workers[name]
}

func (v *view) follow(e history.Event) {
	if e.Op == history.Command {
		return
	}
	w, ok := v.worker(e.Worker), e.Type == history.OK
	switch detail := e.Info(); {
	case e.Op == history.Fault:
		// A delay that is over has left no trace, unless it cost a promise or a connection, which leave their own.
		lingers := detail.Effect != history.Delays && detail.Effect != history.Stops && detail.Effect != history.Slows
		v.marks = append(v.marks, mark{string(detail.Effect), stage(detail.Step), e.Worker, w.request, detail.For, e.T + detail.For, lingers})
	case e.Op == history.Link && detail.Name != history.LinkHeld:
		v.marks = append(v.marks, mark{what: detail.Name, who: detail.Server, lingers: true})
	case e.Op == history.Crash:
		w.waiting, w.inside = false, false
	case e.Op == history.Deduct && e.Type == history.Invoke:
		w.item, w.request, v.toCome = e.Key, w.request+1, v.toCome-1
	case e.Op == history.Acquire:
		w.waiting, w.inside, w.until = e.Type == history.Invoke, ok, e.Until
	case e.Op == history.Renew:
		w.until = e.Until
	case e.Op == history.Release && e.Type == history.Invoke:
		w.inside = false
	case e.Op == history.Release && !ok:
		v.marks = append(v.marks, mark{what: "release " + e.Type.String(), who: history.ServerOf(e.Worker), lingers: true})
	}
}

func (v *view) followKey(e history.Event) {
	switch detail := e.Info(); detail.Name {
	case history.KeySet, history.KeyRestore:
		v.owners[keyOnNode{e.Key, detail.Node}] = e.Worker
	case history.KeyExtend:
	default:
		delete(v.owners, keyOnNode{e.Key, detail.Node})
	}
}

// stage groups the steps by the part of a lock's code that they test.
func stage(step string) string {
	switch step {
	case "before-acquire", "acquire":
		return "acquire"
	case "", "renew", "release":
		return step
	}
	return "hold"
}

// relation says who a worker or a server is to the worker at a placement.
type relation byte

const (
	itself relation = 1 << iota
	sameServer
	otherServer
)

func relate(who, self string) relation {
	switch {
	case who == self:
		return itself
	case history.ServerOf(who) == history.ServerOf(self):
		return sameServer
	}
	return otherServer
}

func (v *view) position(p plan.Placement) engine.Position {
	var inside, believing, waiting, owning, elsewhere relation
	for name, w := range v.workers {
		switch who := relate(name, p.Worker); {
		case w.inside && w.item != p.Item:
			elsewhere |= who
		case w.inside:
			if inside |= who; w.until > p.At {
				believing |= who
			}
		case w.waiting && w.item == p.Item:
			waiting |= who
		}
	}
	for key, owner := range v.owners {
		if key.item == p.Item {
			owning |= relate(owner, p.Worker)
		}
	}
	hash := fnv.New64a()
	write := func(texts ...string) {
		for _, text := range texts {
			hash.Write(append([]byte(text), 0))
		}
	}
	write(string(p.Step), string(p.Phase), p.Name)
	hash.Write([]byte{byte(inside), byte(believing), byte(owning), flag(p.Won), flag(p.Idle)})
	position := engine.Position{Place: p.Place, Nth: p.Nth, Name: p.Name, Won: p.Won, Idle: p.Idle, Refusals: p.Refusals, Outline: hash.Sum64()}

	write(p.Previous)
	hash.Write([]byte{byte(waiting), byte(elsewhere), flag(v.toCome > 0)})
	write(v.marksSeenBy(p)...)
	position.State = hash.Sum64()
	return position
}

// marksSeenBy words the marks that count at a placement, in a fixed order.
func (v *view) marksSeenBy(p plan.Placement) []string {
	words := map[string]bool{}
	for _, m := range v.marks {
		who := relate(m.who, p.Worker)
		if who == itself && m.request != v.worker(p.Worker).request {
			who = sameServer
		}
		// What befell another server can reach this one only through Redis. So it does not
		// count once it is over, and until then only the stage that it interrupted does.
		elsewhere := who == otherServer && m.who != ""
		switch word := []byte(m.what + " " + m.stage); {
		case m.end > p.At && elsewhere:
			words[m.stage] = true
		case m.end > p.At:
			words[string(binary.AppendVarint(append(word, byte(who)), int64(20*m.length/v.ttl)))] = true
		case m.lingers && !elsewhere:
			words[string(append(word, byte(who)))] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// fingerprint is the same for two runs in which the workers and Redis did the same
// at the same times, whatever their faults were called.
func fingerprint(h *history.History) uint64 {
	hash, record := fnv.New64a(), make([]byte, 0, 64)
	for _, e := range h.Events.All() {
		if e.Op != history.Fault {
			hash.Write(append(binary.AppendVarint(append(record, byte(e.Op), byte(e.Type)), int64(e.T)), e.Worker...))
		}
	}
	return hash.Sum64()
}
