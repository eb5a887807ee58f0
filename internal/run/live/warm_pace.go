package live

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
)

// Warm runs keep the machine busy on purpose, and must not keep it too busy to tell the
// time. One monitor watches for all of them how late the harness, the warm processes and
// the shared nodes are. New runs wait while that lag is high.

const (
	// warmPulse is the time between two signs of life of a warm process.
	warmPulse = 20 * time.Millisecond
	// easyLag is the lag below which the machine has room for another run.
	easyLag = 50 * time.Millisecond
	// startEvery spaces the starts, since the load of a run shows only some time after its start.
	startEvery = 8 * time.Millisecond
	// longestWait lets runs go on slowly on a machine that other work keeps busy.
	longestWait = 500 * time.Millisecond
)

// lagLog holds each lag that no later one has exceeded, so the earliest is the worst.
type lagLog struct {
	mu   sync.Mutex
	lags []lag
	// starting is held by the run whose turn it is to start.
	starting sync.Mutex
}

type lag struct{ at, length time.Duration }

func (l *lagLog) add(at, length time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lags = append(slices.DeleteFunc(l.lags, func(earlier lag) bool { return earlier.length <= length }), lag{at, length})
}

// worstLag is the longest lag since a proc.Now, counting one that is still going on.
func (w *Warm) worstLag(since time.Duration) (worst time.Duration) {
	l := &w.lag
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.lags, func(g lag) bool { return g.at >= since }); i >= 0 {
		worst = l.lags[i].length
	}
	if n := len(l.lags); n > 0 {
		worst = max(worst, proc.Now()-l.lags[n-1].at-warmPulse)
	}
	return worst
}

func (w *Warm) monitor(ctx context.Context) {
	defer close(w.stopped)
	for last := proc.Now(); ctx.Err() == nil; {
		time.Sleep(warmPulse)
		w.mu.Lock()
		hosts, nodes := slices.Clone(w.hosts), w.nodes
		w.mu.Unlock()
		oldest := last
		for _, h := range hosts {
			// A process has no beat until its first client is open.
			if beat := h.journal.LastBeat(); beat != 0 && h.usable(math.MaxInt) {
				oldest = min(oldest, beat)
			}
			h.journal.Stash()
		}
		for _, n := range nodes {
			_ = w.engine.ping(ctx, n) // A run that meets a failed node says so itself.
		}
		last = proc.Now()
		w.lag.add(last, last-oldest-warmPulse)
	}
}

// awaitRoom returns when it is the caller's turn to start a run, which has then entered the window.
func (w *Warm) awaitRoom(ctx context.Context) error {
	const recent = 200 * time.Millisecond
	w.lag.starting.Lock()
	defer w.lag.starting.Unlock()
	for since := proc.Now(); ctx.Err() == nil; {
		time.Sleep(startEvery)
		now := proc.Now()
		easy := w.worstLag(now-recent) < easyLag || now-since > longestWait
		if easy && len(w.preparing) < preparingAtOnce && w.engine.relays.Load() < w.maxRelays && w.window.enter() {
			return nil
		}
	}
	return ctx.Err()
}
