package live_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/strategies"
)

// asAdapter makes the test binary an adapter for the strategy that it names.
const asAdapter = "LOCKBENCH_TEST_AS_ADAPTER"

// serveAdapter speaks RESP3 to Redis, as go-redis does by default. Its workers wait for
// ever, and its argument is the scenario.
func serveAdapter(name string) error {
	strategy, findErr := registry.Find(name)
	options, urlErr := redis.ParseURL(os.Getenv("LOCKBENCH_REDIS"))
	if err := errors.Join(findErr, urlErr); err != nil {
		return err
	}
	// Most adapters call Redis before they say hello.
	if err := redis.NewClient(new(*options)).Ping(context.Background()).Err(); err != nil {
		return err
	}
	var (
		mu     sync.Mutex
		locker strategies.Locker
		locks  sync.Map
	)
	os.Stdout.WriteString(`{"hello":"a test","kind":"` + string(strategy.Kind) + "\"}\n")
	for requests := json.NewDecoder(os.Stdin); ; {
		var req struct {
			ID              int
			Op, Worker, Key string
			TTL             time.Duration `json:"ttl_ms"`
		}
		if err := requests.Decode(&req); err != nil {
			return err
		}
		if ttl := req.TTL * time.Millisecond; locker == nil {
			// Unlike a server's, this client may time out after a pause although its reply has come.
			if options.ReadTimeout = -1; os.Args[1] == "lost-release-reply" {
				options.ReadTimeout = ttl / 2
			}
			locker = strategy.NewLocker(strategies.Config{Nodes: []*redis.Client{redis.NewClient(options)}, TTL: ttl, Backoff: strategies.Backoff(ttl / 20)})
		}
		go func() {
			var err error
			if lock, held := locks.LoadAndDelete(req.Worker); held {
				time.Sleep(50 * time.Millisecond) // Its waiters' commands then arrive before the release's own.
				err = lock.(strategies.Lock).Release(context.Background())
			} else {
				lock, err = locker(context.Background(), strategies.Claim{Key: req.Key, Wait: strategies.Forever, Renewed: func(time.Time) {}})
				locks.Store(req.Worker, lock)
			}
			mu.Lock()
			defer mu.Unlock()
			_ = json.NewEncoder(os.Stdout).Encode(struct {
				ID int  `json:"id"`
				OK bool `json:"ok"`
			}{req.ID, err == nil})
		}()
	}
}

func withAdapter(t *testing.T, command string) *live.Engine {
	return open(t, live.Options{Adapters: []live.Adapter{{Name: "foreign", Command: command}}})
}

func TestFaultsStrikeAnAdapter(t *testing.T) {
	t.Parallel()
	tests := newSleepers(t)
	defer tests.all.Wait()
	// The adapter makes no promises, so lease does not apply.
	for _, c := range []cell{
		{"watchdog", "slow-work", "-/---"},
		{"watchdog", "long-pause", "E/S--"}, // Its watchdog is a child of the shell, and must stop too.
		{"token-get-del", "release-race", "E/S--"},
		{"set-nx-ex", "lost-release-reply", "E/S--"},
	} {
		tests.run(c.strategy+"/"+c.scenario, func(t *testing.T) {
			command := asAdapter + "=" + c.strategy + " " + shellescape.Quote(os.Args[0]) + " " + c.scenario + "; true"
			outcome := run(t, withAdapter(t, command), newJob(t, "foreign", c.scenario, "stock=8", "servers=3", "work=100ms"), c.want)
			if cost := outcome.Report.Cost; cost.RoundTrips < 4*cost.Sales {
				t.Errorf("%d round trips for %d sales leave out the lock's", cost.RoundTrips, cost.Sales)
			}
		})
	}
}

func TestAnAdapterThatExitsIsACrash(t *testing.T) {
	outcome := run(t, withAdapter(t, `echo '{"hello":"x","kind":"fixed"}'; read -r request; echo out of cheese >&2; exit 7`), newJob(t, "foreign", "single-server"), "?????")
	if !outcome.History.Events.Any(history.Fault, func(e history.Event) bool {
		return e.Info().Name == "crash" && strings.Contains(e.Info().Note, "out of cheese")
	}) {
		t.Errorf("no crash quotes the adapter's standard error; the notes are %q", outcome.Notes)
	}
}

func TestAnAdapterThatBreaksTheProtocolGetsNoVerdict(t *testing.T) {
	t.Parallel()
	outcome := run(t, withAdapter(t, "echo starting up; sleep 1000"), newJob(t, "foreign", "calm"), "?????")
	if reason := outcome.Report.Findings[checker.Stock].Reason; !strings.Contains(reason, "starting up") {
		t.Errorf("the reason %q does not quote the line", reason)
	}
}
