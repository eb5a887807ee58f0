package sim

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
)

// goroutine is one entry of a stack dump.
type goroutine struct {
	// state is what the runtime says that it is doing, such as "chan receive".
	state string
	// place is its innermost line of a strategy's code, or "".
	place string
	// bubble numbers its bubble from 1, or is zero outside any.
	bubble int
}

// harness lists the prefixes of functions that are not a strategy's code.
var harness = []string{
	"runtime", "internal/", "sync.", "sync/", "time.", "context.", "testing", "panic(", "bufio.", "io.", "errors.",
	"github.com/redis/go-redis/", "github.com/alicebob/", "github.com/yuin/", "golang.org/",
	"github.com/lockbench/lockbench/workload.", "github.com/lockbench/lockbench/strategies.WithLock",
	"github.com/lockbench/lockbench/internal/run/sim.", "github.com/lockbench/lockbench/internal/run/sim/simredis.",
	"github.com/lockbench/lockbench/internal/run/wire.",
}

func parseGoroutines(dump string) []goroutine {
	var all []goroutine
	for block := range strings.SplitSeq(dump, "\n\n") {
		lines := strings.Split(strings.TrimSpace(block), "\n")
		_, state, ok := strings.Cut(lines[0], " [")
		if !ok || !strings.HasPrefix(lines[0], "goroutine ") {
			continue
		}
		g := goroutine{state: state}
		_, bubble, _ := strings.Cut(state, "synctest bubble ")
		_, _ = fmt.Sscanf(bubble, "%d", &g.bubble)
		for i := 1; i+1 < len(lines) && g.place == ""; i += 2 {
			if !hasAnyPrefix(strings.TrimPrefix(lines[i], "created by "), harness...) {
				file, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
				g.place = path.Base(file)
			}
		}
		all = append(all, g)
	}
	return all
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func dumpGoroutines() []goroutine {
	dump := make([]byte, 16<<20)
	return parseGoroutines(string(dump[:runtime.Stack(dump, true)]))
}

func (g goroutine) at() string {
	if g.place == "" {
		return ""
	}
	return " at " + g.place
}

// describeLeak names a goroutine that the latest bubble left behind.
func describeLeak() string {
	var leaked goroutine
	for _, g := range dumpGoroutines() {
		if g.bubble > leaked.bubble || g.bubble == leaked.bubble && g.place > leaked.place {
			leaked = g
		}
	}
	return "the lock leaks goroutines: one was still waiting" + leaked.at() + " long after the run had ended and its clients had closed"
}

// heartbeat counts recorded events, for the watchdog outside the bubble.
var heartbeat atomic.Uint64

// The watchdog counts its own ticks and not the time, so that it starves along
// with the run on a busy machine.
const (
	watchTick = 50 * time.Millisecond
	spinTicks = 100
)

// watch reports why a run has stopped recording events, or returns "" when done closes.
func watch(done <-chan struct{}) string {
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	last, still := heartbeat.Load(), 0
	for {
		select {
		case <-done:
			return ""
		case <-ticker.C:
		}
		if beat := heartbeat.Load(); beat != last {
			last, still = beat, 0
		} else if still++; still%4 == 0 {
			if reason := diagnose(dumpGoroutines(), still >= spinTicks); reason != "" {
				return reason
			}
		}
	}
}

// diagnose names a frozen bubble at once when all of its goroutines are blocked,
// and otherwise only when patience has run out.
func diagnose(all []goroutine, outOfPatience bool) string {
	var busy, locked, outside *goroutine
	for i := range all {
		switch g := &all[i]; {
		case g.bubble == 0 || strings.Contains(g.state, "(durable)"):
		case hasAnyPrefix(g.state, "sync.Mutex", "sync.RWMutex"):
			if locked == nil || locked.place == "" {
				locked = g
			}
		case hasAnyPrefix(g.state, "chan ", "select", "IO wait", "sync."):
			outside = g
		case busy == nil || busy.place == "":
			busy = g
		}
	}
	switch {
	case busy == nil && outside == nil && locked != nil:
		return "the lock waits for a sync.Mutex" + locked.at() + " that is held across a Redis call or a sleep, " +
			"which stops simulated time: use a channel as the mutex, or --engine live"
	case !outOfPatience:
		return ""
	case busy != nil:
		return fmt.Sprintf("the lock spins%s: it ran for %s without a Redis call", busy.at(), words.Duration(spinTicks*watchTick))
	case outside != nil:
		return "the lock waits" + outside.at() + " for something outside the simulation, such as a global channel or a real socket: " +
			"make it in NewLocker, or use --engine live"
	}
	return "the lock spins: simulated time passed but no request moved"
}

// describeDeath explains the end of a worker process from its standard error.
func describeDeath(stderr string, exit error) string {
	start := max(strings.LastIndex("\n"+stderr, "\npanic: "), strings.LastIndex("\n"+stderr, "\nfatal error: "))
	if start < 0 {
		lines := strings.Split(strings.TrimSpace(stderr), "\n")
		return strings.TrimSuffix(fmt.Sprintf("the simulator's process ended (%v): %s", exit, words.Clip(lines[len(lines)-1], 200)), ": ")
	}
	message, _, _ := strings.Cut(stderr[start:], "\n")
	var where string
	if all := parseGoroutines(stderr[start:]); len(all) > 0 {
		where = all[0].at()
	}
	return "the lock crashed" + where + " with " + words.Clip(message, 200)
}
