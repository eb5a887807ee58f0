package live_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/strategies"
)

// discovering is set-nx-ex on a failover or cluster client with the default options. It
// speaks RESP3, and dials by itself whatever address it is told.
var discovering = strategies.Strategy{Name: "discovering", Kind: strategies.Fixed, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
	options := &redis.UniversalOptions{Addrs: cfg.Addrs, ReadTimeout: cfg.Timeout, IsClusterMode: cfg.Topology == strategies.Cluster}
	if cfg.Topology == strategies.Sentinel {
		options.MasterName = cfg.Masters[0]
	}
	client := redis.NewUniversalClient(options)
	return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
		until := time.Now().Add(cfg.TTL)
		if !client.SetNX(ctx, claim.Key, 1, cfg.TTL).Val() {
			return strategies.Lock{}, strategies.ErrBusy
		}
		return strategies.Lock{Until: until, Release: func(ctx context.Context) error { return client.Del(ctx, claim.Key).Err() }}, nil
	})
}}

// ownSQL is a user's correct deduction, which counts on the search path.
var ownSQL = strategies.Strategy{
	Name: "own-sql", Kind: strategies.LockFree, Stores: []strategies.Store{strategies.Postgres},
	Deduct: func(ctx context.Context, order strategies.Order) (sale strategies.Sale, err error) {
		if err := order.Work(strategies.Unread); err != nil {
			return sale, err
		}
		err = order.DB.QueryRow(ctx, "update stock set quantity = quantity - 1 where item = $1 and quantity > 0 returning quantity, true",
			order.Key).Scan(&sale.Left, &sale.Sold)
		if errors.Is(err, pgx.ErrNoRows) {
			return sale, nil
		}
		return sale, err
	},
}

func TestAReplicaAgreesWithTheSimulator(t *testing.T) {
	t.Parallel()
	agree(t, []cell{
		{"token-lua", "failover", "ELS--"},
		{"token-wait", "failover", "-----"},
		{"redisson", "failover", "-----"},
		{"token-wait", "long-pause", "E-S--"},
	}, "topology=replica")
}

// lostHold is the scenario failover with time for a slow election: the hold outlasts the fault by 8 s.
const lostHold = `
rate: 2
faults:
  - {do: slow-work, for: 8500ms}
  - {do: failover, step: after-read, after: 500ms, lag: 4s}
`

// This test starts dozens of servers at once, which would stall a test beside it.
func TestSentinelAndClusterGiveTheVerdictsOfTheory(t *testing.T) {
	tests := newSleepers(t)
	defer tests.all.Wait()
	tests.run("late election", anElectionThatOutlastsItsHoldGivesNoVerdict)
	failover := scenarioFile(t, lostHold)
	for _, c := range []struct{ topology, strategy, scenario, want string }{
		// The new primary lacks the key, unless the lock waited for it.
		{"sentinel", "token-lua", failover, "ELS--"},
		{"cluster", "fenced", failover, "EL---"},
		{"cluster", "token-wait", failover, "-----"},
		// The old primary grants a lock that no replica confirms. Only token-wait gives it back for good:
		// redisson tries again, and asks for no replica once the primary says that it has none.
		{"sentinel", "redisson", "split-brain", "ELS--"},
		{"sentinel", "token-wait", "split-brain", "-----"},
		// The key moves with its slot, and the renewals follow it.
		{"cluster", "redisson", "slot-move", "-----"},
		// The resent DEL frees the next holder's lock only if the fault finds the release.
		{"sentinel", "discovering", "lost-release-reply", "ELS--"},
		{"cluster", "discovering", "lost-release-reply", "ELS--"},
	} {
		tests.run(c.topology+"/"+c.strategy, func(t *testing.T) {
			// With one worker on each server, the link need not guess who sent a command.
			job := newJob(t, c.strategy, c.scenario, "topology="+c.topology, "workers=1", "stock=8", "work=100ms")
			cost := run(t, usual(t), job, c.want).Report.Cost
			if c.scenario == "slot-move" && cost.Served != int64(job.Scenario.Requests) {
				t.Errorf("%d of %d buyers were served", cost.Served, job.Scenario.Requests)
			}
		})
	}
}

// No election is over within 300 ms, so this hold cannot meet a rival on the new primary.
func anElectionThatOutlastsItsHoldGivesNoVerdict(t *testing.T) {
	job := newJob(t, "token-lua", scenarioFile(t, `
topology: sentinel
servers: 2
workers: 1
requests: 2
faults:
  - {do: slow-work, for: 300ms}
  - {do: failover, step: after-read, lag: 1s}
`))
	if reason := run(t, usual(t), job, "?????").Report.Findings[checker.Stock].Reason; !strings.Contains(reason, "an election took") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestPostgreSQLGivesTheVerdictsOfTheory(t *testing.T) {
	t.Parallel()
	livetest.NeedPostgres(t)
	tests := newSleepers(t)
	eng := usual(t)
	defer tests.all.Wait()
	pause, stallers := time.Duration(timeScale*float64(15*time.Second)), []string{"sql-for-update", "pg-advisory"}
	for _, c := range []struct{ strategy, scenario, want string }{
		{"none", "calm", "//S-/"},
		{"atomic", "calm", "/////"},
		{"own-sql", "calm", "//--/"},
		{"sql-version", "long-pause", "//--/"},
		{"sql-conditional", "lost-commit-reply", "//--/"},
		{"sql-for-update", "lost-commit-reply", "//--/"},
		// A lock in the database has no lease to outlast, and ends with its connection.
		{"sql-for-update", "long-pause", "//--/"},
		{"pg-advisory", "long-pause", "-----"},
		{"pg-advisory", "crash-on-acquire", "-----"},
		{"token-lua", "long-pause", "E-S--"},
		{"fenced", "long-pause", "E----"},
		{"unlock-before-commit", "calm", "--S--"},
	} {
		tests.run(c.strategy+"/"+c.scenario, func(t *testing.T) {
			job := newJob(t, c.strategy, c.scenario, "store=postgres", "servers=2", "workers=2", "stock=10", "work=50ms")
			outcome := run(t, eng, job, c.want)
			if stall := outcome.Report.Cost.LongestStall; c.scenario == "long-pause" && slices.Contains(stallers, c.strategy) && stall < pause {
				t.Errorf("nobody was served for %v of a pause of %v", stall, pause)
			}
			if c.scenario == "lost-commit-reply" {
				wantOneUnknownSale(t, outcome.History)
			}
		})
	}
}

// wantOneUnknownSale checks that of ten items, one went to a buyer who was told neither yes nor no.
func wantOneUnknownSale(t *testing.T, h *history.History) {
	t.Helper()
	var answers []string
	for _, e := range h.Events.Of(history.Deduct) {
		if e.Type != history.Invoke && (e.Type != history.OK || e.Sold) {
			answers = append(answers, e.Type.String())
		}
	}
	if slices.Sort(answers); strings.Join(answers, " ") != "info"+strings.Repeat(" ok", 9) {
		t.Errorf("apart from those who found it sold out, the buyers' outcomes are %q", answers)
	}
}
