package live

import (
	"sync"
	"time"
)

// window limits how many runs are under way, as TCP's congestion window limits packets.
// Lag alone is too late a sign for a lock whose waiters work harder the slower they are
// served: once the machine lags, it stays that way for as long as new runs arrive.
type window struct {
	mu sync.Mutex
	// size is zero until a run has met an overload, and there is no limit until then.
	size    float64
	running int
	// shrunk is the proc.Now at which the window last shrank.
	shrunk time.Duration
}

const (
	// leastWindow lets a search go on where other work keeps the machine busy.
	leastWindow = 16
	// windowGrowth is what a run adds that met no overload.
	windowGrowth = 0.1
)

// enter counts one more run, if there is room for it.
func (w *window) enter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.size > 0 && w.running >= int(w.size) {
		return false
	}
	w.running++
	return true
}

// leave ends a run. Only one that began after the window last shrank shows that it is still too large.
func (w *window) leave(began, now time.Duration, overloaded bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if overloaded && began > w.shrunk {
		w.size, w.shrunk = max(leastWindow, float64(w.running)/2), now
	} else if !overloaded && w.size > 0 {
		w.size += windowGrowth
	}
	w.running--
}
