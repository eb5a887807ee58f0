package suite_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
)

// sticky is token-lua on a client that keeps a connection after any error reply, as some do after READONLY.
var sticky = strategies.Strategy{Name: "sticky", Kind: strategies.Fixed, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
	conn, err := cfg.Dial(context.Background(), "tcp", cfg.Addrs[0])
	turn := make(chan struct{}, 1)
	call := func(args ...string) (reply redcon.RESP) {
		turn <- struct{}{}
		defer func() { <-turn }()
		buffer := make([]byte, 512)
		for range 2 {
			var n int
			if _, err = conn.Write(wire.AppendCommand(nil, args...)); err == nil {
				n, err = conn.Read(buffer)
			}
			if _, reply = redcon.ReadNextRESP(buffer[:n]); err == nil {
				break
			} else if fresh, err := cfg.Dial(context.Background(), "tcp", cfg.Addrs[0]); err == nil {
				conn = fresh
			}
		}
		return reply
	}
	return cfg.Backoff.Poll(func(_ context.Context, claim strategies.Claim) (strategies.Lock, error) {
		token, until := rand.Text(), time.Now().Add(cfg.TTL)
		if call("set", claim.Key, token, "nx", "px", "10000").String() != "OK" {
			return strategies.Lock{}, strategies.ErrBusy
		}
		return strategies.Lock{Until: until, Release: func(context.Context) error {
			if call("delex", claim.Key, "ifeq", token).Int() != 1 {
				return strategies.ErrNotHeld
			}
			return nil
		}}, nil
	})
}}

func TestOnlyALockThatWaitsIsSavedByAReplica(t *testing.T) {
	for _, c := range []struct{ strategy, scenario, want string }{
		{"token-lua", "failover", "ELS"},
		{"fenced", "failover", "EL"},
		{"token-wait", "failover", "-"},
		{"redisson", "failover", "-"},
		{"redisson-lease", "failover", "-"},
		// A replica cannot lengthen a lease, and it follows a primary that has lost its keys.
		{"token-wait", "long-pause", "ES"},
		{"token-wait", "restart", "ELS"},
		{"redisson", "eviction", "ELS"},
		{"redisson", "slow-work", "-"},
		{"redisson", "script-flush", "-"},
	} {
		expect(t, runCell(t, c.strategy, c.scenario, 2, "topology=replica"), c.want)
	}
}

func TestEachHoldOfALockThatWaitsCostsTheLag(t *testing.T) {
	const lag = 300 * time.Millisecond
	for strategy, slowed := range map[string]bool{"token-wait": true, "token-lua": false} {
		c := runCell(t, strategy, "calm", 1, "topology=replica", "lag=300ms", "servers=1", "workers=1", "stock=3")
		if expect(t, c, "-"); slowed != (c.LongestWait >= lag) || c.LongestWait > lag+10*time.Millisecond {
			t.Errorf("%s waited for %v", strategy, c.LongestWait)
		}
	}
	// No WAIT is long enough, so nobody is served, and that is no pass.
	if c := runCell(t, "token-wait", "calm", 1, "topology=replica", "lag=0.5*ttl", "stock=3"); len(c.With(checker.Held)) > 0 || c.Served > 0 {
		t.Errorf("%d were served, and %v held", c.Served, c.With(checker.Held))
	}
}

func TestAClientThatStaysWithTheOldPrimaryIsStuck(t *testing.T) {
	failover := "faults=[{do: failover, step: before-acquire, nth: 20, lag: 0s}]"
	for _, c := range []struct {
		strategy, topology string
		want               checker.Verdict
	}{{"sticky", "replica", checker.Broken}, {"sticky", "standalone", checker.Held}, {"token-lua", "replica", checker.Held}} {
		if got := runCell(t, c.strategy, "calm", 2, failover, "topology="+c.topology).Properties.Of(checker.Progress); got.Verdict != c.want {
			t.Errorf("%s on %s: progress is %+v, want %s", c.strategy, c.topology, got, c.want)
		}
	}
}

func TestASetUpThatDoesNotFitGivesNoVerdict(t *testing.T) {
	for _, c := range []struct {
		setting, reason string
		want            checker.Verdict
	}{
		{"topology=standalone", "its lock node has none", checker.NotApplicable},
		{"topology=cluster", "use --engine live", checker.Unknown},
		{"store=postgres", "use --engine live", checker.Unknown},
	} {
		cell := runCell(t, "token-wait", "calm", 1, c.setting)
		if reason := cell.Properties.Of(checker.Stock).Reason; len(cell.With(c.want)) != len(checker.Properties) || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: %+v", c.setting, cell.Properties)
		}
	}
}
