package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/director"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// world is one simulated run. It is the director.Stage.
type world struct {
	scheduler
	setup    *workload.Setup
	director *director.Director
	ctx      context.Context
	// nodes is indexed by workload.NodeID.
	nodes []*simredis.Node
	// servers holds the latest life of each server, and lives all of them.
	servers map[workload.ServerID]*server
	lives   []*server

	random      *rand.Rand
	watchesWire bool
	// replyDue belongs to the command that ran last.
	replyDue  time.Duration
	maxEvents int
	lateCalls int
	details   map[detailKey]*history.Detail
	args      [][]byte
}

type detailKey struct {
	name string
	node workload.NodeID
	step workload.Step
}

// transit draws the time that traffic takes one way: half the scenario's
// latency, give or take a half of that.
func (w *world) transit() time.Duration {
	quarter := int64(w.setup.Scenario.Latency) / 4
	return time.Duration(quarter + w.random.Int64N(2*quarter))
}

func (w *world) record(e history.Event) {
	heartbeat.Add(1)
	w.director.Record(e)
	if len(w.director.History.Events) > w.maxEvents {
		w.director.Abort(fmt.Sprintf("the run passed its limit of %s: the lock may retry without sleeping, or retry is too short for this many waiters",
			words.Count(w.maxEvents, "event")))
	}
}

// detail lets equal events share their details.
func (w *world) detail(name string, node workload.NodeID, step workload.Step) *history.Detail {
	key := detailKey{name, node, step}
	d := w.details[key]
	if d == nil {
		d = &history.Detail{Name: name, Node: node.String(), Step: string(step)}
		w.details[key] = d
	}
	return d
}

// collect records what has happened to the locks' keys on a node, and reports
// whether any key was created. worker sent the command that has just run.
func (w *world) collect(id workload.NodeID, worker string) (created bool) {
	node := w.nodes[id]
	for _, change := range node.Changes {
		created = created || change.Name == history.KeySet
		_, item, isLock := strings.Cut(change.Key, workload.LockKey(""))
		if _, known := w.director.History.Stock[item]; !isLock || !known {
			continue
		}
		e := history.Event{T: change.At, Type: history.OK, Op: history.Key, Key: item, Detail: w.detail(change.Name, id, "")}
		if change.Name != history.KeyExpire {
			e.Worker = worker
		}
		if change.Name == history.KeySet || change.Name == history.KeyExtend || change.Name == history.KeyRestore {
			e.Until, e.HasUntil = change.Until, true
		}
		w.director.Insert(e)
	}
	node.Changes = node.Changes[:0]
	if node.Unsupported != "" {
		w.director.Abort("the simulator's Redis lacks " + node.Unsupported + ": run this strategy with --engine live")
	}
	return created
}

// Start implements director.Stage.
func (w *world) Start(id workload.ServerID, done []int) {
	s := newServer(w, id)
	w.servers[id], w.lives = s, append(w.lives, s)
	w.schedule(w.now, s, func() {
		w.turn = actor{server: s}
		go s.boot(done)
	})
}

// Stop implements director.Stage. It wakes one worker in each step.
func (w *world) Stop(id workload.ServerID) {
	s := w.servers[id]
	if s.stopped = true; s.app != nil {
		for _, worker := range s.app.Workers {
			w.schedule(w.now, s, worker.Stop)
		}
	}
}

// Cancel implements director.Stage.
func (w *world) Cancel(id workload.WorkerID, request int) {
	w.servers[id.Server].app.Workers[id.Number-1].Cancel(request)
}

// Pause implements director.Stage.
func (w *world) Pause(id workload.ServerID, d time.Duration) {
	s := w.servers[id]
	s.pausedUntil = max(s.pausedUntil, w.now+d)
}

// Kill implements director.Stage.
func (w *world) Kill(id workload.ServerID) {
	s := w.servers[id]
	s.dead = true
	for _, c := range s.sortedConns() {
		c.endSession()
	}
}

func (s *server) sortedConns() []*conn {
	return slices.SortedFunc(maps.Keys(s.conns), func(a, b *conn) int {
		return cmp.Or(cmp.Compare(a.tap.Node, b.tap.Node), a.number-b.number)
	})
}

// StrikeNode implements director.Stage.
func (w *world) StrikeNode(id workload.NodeID, do workload.Action, item string, size time.Duration) {
	switch node := w.nodes[id]; do {
	case workload.Restart:
		node.Restart()
	case workload.Failover:
		node.Failover(size)
	case workload.ClockJump:
		node.JumpClock(size)
	default:
		node.Evict(workload.LockKey(item))
	}
	w.collect(id, "")
	for _, s := range w.lives {
		for _, c := range s.sortedConns() {
			if c.session != nil && c.session.Ended() && !c.severed && (c.reading || c.session.Subscribed()) {
				c.sendReset()
			}
		}
	}
}

// Audit implements director.Stage.
func (w *world) Audit() ([]int64, error) {
	for id, node := range w.nodes {
		node.Tick()
		w.collect(workload.NodeID(id), "")
	}
	stock := make([]int64, len(w.setup.Items))
	for i, item := range w.setup.Items {
		text, err := w.nodes[workload.StoreNode].Get(workload.StockKey(item))
		if err == nil {
			stock[i], err = strconv.ParseInt(text, 10, 64)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", workload.StockKey(item), err)
		}
	}
	return stock, nil
}

// End implements director.Stage.
func (w *world) End() { w.over = true }
