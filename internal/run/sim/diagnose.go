package sim

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
)

// UnfitError says why the simulator cannot run a lock that the live engine could.
type UnfitError struct {
	Reason string
	// Mutex says that the lock holds a mutex across a Redis call or a sleep.
	Mutex bool
}

func (e *UnfitError) Error() string { return e.Reason }

// goroutine is one entry of a stack dump.
type goroutine struct {
	// state is what the runtime says that it is doing, such as "chan receive".
	state string
	// place is its innermost line of a strategy's code, or "".
	place string
	// inHarness says that its innermost code, apart from Go's own, is lockbench's.
	inHarness bool
	// bubble numbers its bubble from 1, or is zero outside any.
	bubble int
}

// The prefixes of functions that are not a strategy's code: Go's own, those of
// the libraries that are under every lock, and lockbench's.
var (
	standard  = []string{"runtime", "internal/", "sync.", "sync/", "time.", "context.", "testing", "panic(", "bufio.", "io.", "errors.", "slices.", "strings.", "bytes."}
	libraries = []string{"github.com/redis/go-redis/", "golang.org/", "github.com/lockbench/lockbench/strategies.WithLock", "github.com/lockbench/lockbench/internal/run/app."}
	harness   = []string{
		"github.com/lockbench/lockbench/internal/run", "github.com/lockbench/lockbench/internal/judge",
		"github.com/lockbench/lockbench/checker", "github.com/lockbench/lockbench/history",
		"github.com/alicebob/", "github.com/yuin/", "github.com/anishathalye/", "encoding/gob.",
	}
)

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
		for i, innermost := 1, true; i+1 < len(lines) && g.place == ""; i += 2 {
			switch function := strings.TrimPrefix(lines[i], "created by "); {
			case hasAnyPrefix(function, standard...):
			case hasAnyPrefix(function, libraries...):
				innermost = false
			case hasAnyPrefix(function, harness...):
				g.inHarness, innermost = g.inHarness || innermost, false
			default:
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

// heartbeat counts events and commands, for the watchdog outside the bubble.
var heartbeat atomic.Uint64

// The watchdog counts its own ticks and not the time, so that it starves along
// with the run on a busy machine.
const (
	watchTick = 50 * time.Millisecond
	spinTicks = 100
	// frozenLooks is how often in a row a run must look frozen. On a starved machine, one look
	// can catch it waiting for a mutex that a goroutine outside the bubble is about to free.
	frozenLooks = 4
)

// watch reports why a run has stopped recording events, or returns nil when done closes.
func watch(done <-chan struct{}) error {
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	for dog := (watchdog{beat: heartbeat.Load()}); ; {
		select {
		case <-done:
			return nil
		case <-ticker.C:
			if err := dog.tick(heartbeat.Load(), dumpGoroutines); err != nil {
				return err
			}
		}
	}
}

type watchdog struct {
	beat uint64
	// still counts the ticks since the beat changed, and frozen the looks in a row that found the run frozen.
	still, frozen int
}

// tick takes a look at the goroutines at every fourth tick for which the beat has stood still.
func (w *watchdog) tick(beat uint64, look func() []goroutine) error {
	if beat != w.beat {
		*w = watchdog{beat: beat}
	} else if w.still++; w.still%4 == 0 {
		if err := diagnose(look(), w.still >= spinTicks); err == nil {
			w.frozen = 0
		} else if w.frozen++; w.frozen == frozenLooks {
			return err
		}
	}
	return nil
}

// diagnose names a frozen bubble when all of its goroutines are blocked,
// and otherwise only when patience has run out.
func diagnose(all []goroutine, outOfPatience bool) error {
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
		return &UnfitError{Mutex: true, Reason: "the lock waits for a sync.Mutex" + locked.at() + " that is held across a Redis call or a sleep, which stops simulated time"}
	case !outOfPatience:
		return nil
	case busy != nil && busy.place != "":
		return &UnfitError{Reason: fmt.Sprintf("the lock spins%s: it ran for %s without a Redis call", busy.at(), words.Duration(spinTicks*watchTick))}
	case busy == nil && outside != nil:
		return &UnfitError{Reason: "the lock waits" + outside.at() + " for something that was not made in NewLocker, such as a global channel or a real socket"}
	}
	return errors.New("the run made no request and no Redis call for " + words.Duration(spinTicks*watchTick))
}

// crossedRuns reports whether a process died because a timer or a channel of one
// run was used in another. Libraries keep both in a sync.Pool.
func crossedRuns(stderr string) bool { return strings.Contains(stderr, "from outside bubble") }

// describeDeath explains the end of a simulator's process from its standard error.
// It blames the lock only for a panic in the lock's own code or in its client's.
func describeDeath(stderr string, exit error) string {
	start := max(strings.LastIndex("\n"+stderr, "\npanic: "), strings.LastIndex("\n"+stderr, "\nfatal error: "))
	if start < 0 {
		lines := strings.Split(strings.TrimSpace(stderr), "\n")
		return strings.TrimSuffix(fmt.Sprintf("the simulator's process ended (%v): %s", exit, words.Clip(lines[len(lines)-1], 200)), ": ")
	}
	message, _, _ := strings.Cut(stderr[start:], "\n")
	message = words.Clip(message, 200)
	switch all := parseGoroutines(stderr[start:]); {
	case strings.Contains(message, "out of memory") || strings.Contains(message, "cannot allocate"):
		return "the simulator ran out of memory: lower stock, keys or requests"
	case len(all) == 0 || all[0].inHarness:
		return "lockbench itself crashed with " + message
	default:
		return "the lock crashed" + all[0].at() + " with " + message
	}
}
