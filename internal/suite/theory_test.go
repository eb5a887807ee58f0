package suite_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/race"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// theory is what each strategy must do in each scenario, reasoned from how it
// works. A capital is the initial of a property that breaks on every seed. A
// small letter is one that depends on the seed, for a reason in seedDependence.
// "~" says that the scenario strikes a step or a node that the strategy lacks,
// so that whatever does not break is n/a. The rest must hold.
//
// The reasoning, by column:
//
//   - single-server, calm, overload, cancel: only a strategy that lets two in
//     with no fault breaks. A mutex is enough on one server; finally-del's losers
//     free the lock; redisson-unchecked goes in when overload's wait runs out, and
//     promises nothing then.
//   - crash: a key with no expiry stays for ever. Whoever waits for it has then
//     waited for longer than any lease could explain, which also breaks handoff.
//   - slow-work, tutorial: a lease that is not renewed runs out, so a second
//     worker reads the same stock. A release that does not check its owner then
//     frees the successor's promised lock. In tutorial every worker is number 1.
//   - long-pause: a frozen watchdog renews nothing. On waking, the naive one
//     renews its successor's key and takes that for a promise.
//   - crash-on-acquire, lost-reply: SETNX leaves a key with no expiry that nobody
//     knows they own, and setnx-expire never sends its second command.
//   - release-race: only a release of two commands has a gap to freeze in.
//   - lost-release-reply: a resent bare DEL frees the successor's lock. The
//     resent command of token-get-del is its harmless GET.
//   - partition: no renewal gets through, so every lease runs out. The cut-off
//     server's renewals never succeed, so they promise nothing.
//   - failover, restart, eviction: a single node forgets a promised lock. Redlock's
//     first holder has all five nodes, so it takes the loss of a majority.
//     token-wait has a replica, which has the key. That is no help when the primary itself loses it.
//   - clock-jump: as those, but a key with no expiry does not care.
//   - busy-node: a refused release leaves the key to its expiry, which setnx lacks.
//   - script-flush: go-redis loads a missing script again. A lock with no script is not struck.
//   - minority-down: only Redlock has a minority, and three nodes of five are a quorum.
//   - redisson's own faults need a command that times out, and then a long hold or
//     a second connection. Only chaos has both. In lost-reply the thread re-enters the
//     key that it left, but is done long before the lost reply stops excusing the wait.
//   - unlock-before-commit is redisson, whose release wakes a waiter within a
//     millisecond or two. That is before the commit, so the stock always breaks.
//   - Fencing refuses the stale write wherever two are inside. The lock-free
//     strategies have no lease to lose.
const theory = `
strategy single-server calm crash slow-work long-pause overload cancel crash-on-acquire release-race lost-reply lost-release-reply partition failover restart clock-jump eviction busy-node script-flush minority-down chaos tutorial
none                 S   S   S   S   S   S   S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   ~S   S     S
local                -   ELS ELS ELS ELS ELS ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ~ELS ELS   ELS
setnx                -   -   PH  -   -   -   -   PH   -    PH   ELS  -    ELS  ELS  -    ELS  PH   ~    ~    elsph -
setnx-expire         -   -   -   ELS ELS -   -   PH   -    PH   ELS  ESl  ELS  ELS  ELS  ELS  -    ~    ~    elsph ELS
set-nx-ex            -   -   -   ELS ELS -   -   -    -    -    ELS  ESl  ELS  ELS  ELS  ELS  -    ~    ~    els   ELS
finally-del          ELS ELS ELS ELS ELS ELS ELS ELS  ELS  ELS  ELS  ELS  ELS  ELS  ELS  ELS  ELS  ~ELS ~ELS ELS   ELS
token-get-del        -   -   -   ES  ES  -   -   -    ELS  -    -    ES   ELS  ELS  ELS  ELS  -    ~    ~    els   ES
thread-id            -   -   -   ESl ESl -   -   -    -    -    els  ESl  ELS  ELS  ELS  ELS  -    -    ~    els   ELS
token-lua            -   -   -   ES  ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    els   ES
token-native         -   -   -   ES  ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    ~    ~    els   ES
token-wait           -   -   -   ES  ES  -   -   -    -    -    -    ES   -    ELS  ELS  ELS  -    -    ~    els   ES
watchdog-naive       -   -   -   -   ELS -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    els   -
watchdog             -   -   -   -   ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    els   -
redisson-unchecked   -   -   -   -   ES  ES  -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    elsh  -
unlock-before-commit S   S   S   S   ES  S   S   S    S    S    S    ES   ELS  ELS  ELS  ELS  S    S    ~S   elSh  S
redisson-lease       -   -   -   ES  ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    elsh  ES
redisson             -   -   -   -   ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    elsh  -
redislock            -   -   -   ES  ES  -   -   -    -    -    -    ES   ELS  ELS  ELS  ELS  -    -    ~    els   ES
redsync              -   -   -   ES  ES  -   -   -    -    -    -    ES   -    ELS  -    -    -    -    -    els   ES
fenced               -   -   -   E   E   -   -   -    -    -    -    E    EL   EL   EL   EL   -    -    ~    el    E
optimistic           -   -   -   -   -   -   -   ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    -     -
atomic               -   -   -   -   -   -   -   ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    ~    -     -
`

// seedDependence gives, for each scenario with small letters, why the seed decides.
var seedDependence = map[string]string{
	"slow-work":          "thread-id frees its successor's lock only if the two have the same worker number",
	"long-pause":         "thread-id frees its successor's lock only if the two have the same worker number",
	"lost-release-reply": "thread-id frees its successor's lock only if the two have the same worker number",
	"partition":          "the stale release does harm only if another worker happens to be inside when the link heals",
	"chaos":              "the seed chooses the faults",
}

func theoryOf(t *testing.T, strategy, scenario string) string {
	t.Helper()
	rows := strings.Split(strings.TrimSpace(theory), "\n")
	column := slices.Index(strings.Fields(rows[0]), scenario)
	for _, row := range rows[1:] {
		if fields := strings.Fields(row); fields[0] == strategy && column > 0 {
			return fields[column]
		}
	}
	t.Fatalf("the table has no cell for %s under %s", strategy, scenario)
	return ""
}

// expect compares a cell with an entry in the notation of theory.
func expect(t *testing.T, c *results.Cell, entry string) {
	t.Helper()
	strategy := find(t, c.Strategy)[0]
	for _, property := range checker.Properties {
		got, small := c.Properties.Of(property), string(property[:1])
		want := checker.Held
		switch {
		case strings.Contains(entry, strings.ToUpper(small)):
			want = checker.Broken
			if got.BrokenRuns != c.Runs {
				t.Errorf("%s: %s broke in %d of %d runs, want all", c.Label(), property, got.BrokenRuns, c.Runs)
			}
		case strings.Contains(entry, small):
			if seedDependence[c.Scenario] == "" {
				t.Errorf("%s depends on the seed for no stated reason", c.Label())
			} else if got.Verdict == checker.Broken {
				want = checker.Broken
			}
		case strings.Contains(entry, "~"), strategy.NewLocker == nil && property != checker.Stock && property != checker.Progress:
			want = checker.NotApplicable
		}
		if got.Verdict != want {
			t.Errorf("%s: %s is %s, want %s\n%s %v\n%s", c.Label(), property, got.Verdict, want, got.Reason, got.Witness, got.Replay)
		} else if want == checker.Broken && (got.Witness == nil || got.Witness.Sentence == "" || got.Replay == "") {
			t.Errorf("%s: %s is broken with no witness or no replay command", c.Label(), property)
		}
	}
	if len(c.Notes) > 0 {
		t.Errorf("%s has notes: %q", c.Label(), c.Notes)
	}
}

func expectTheory(t *testing.T, r *results.Results) {
	t.Helper()
	for i := range r.Cells {
		expect(t, &r.Cells[i], theoryOf(t, r.Cells[i].Strategy, r.Cells[i].Scenario))
	}
}

var coreStrategies = []string{"local", "setnx", "set-nx-ex", "token-lua", "watchdog", "redsync"}

func TestCatalogueMatchesTheory(t *testing.T) {
	scenarios := workload.Builtin
	if race.Enabled { // These two take each strategy through all of its code, at a tenth of the cost.
		scenarios = []string{"chaos", "long-pause"}
	}
	expectTheory(t, run(t, matrix(t, strategies.Builtin().Names(), scenarios, testenv.Size(50, 2, 1))))
}

func TestCatalogueMatchesTheoryAtOtherTTLs(t *testing.T) {
	for _, ttl := range []string{"1s", "60s"} {
		t.Run(ttl, func(t *testing.T) {
			names := strategies.Builtin().Names()
			if testenv.Size(1, 1, 0) == 0 {
				names = []string{"set-nx-ex", "redisson"}
			}
			expectTheory(t, run(t, matrix(t, names, workload.Builtin, testenv.Size(20, 1, 1), "ttl="+ttl, "pause=1.5*ttl")))
		})
	}
}

func TestCoreMatchesTheoryAtOtherSizes(t *testing.T) {
	for _, settings := range [][]string{
		{"servers=2", "workers=1", "stock=5"},
		{"servers=2", "workers=7", "stock=3"},
		{"servers=5", "workers=2", "stock=250"},
		{"servers=4", "workers=3", "stock=1"},
	} {
		m := matrix(t, coreStrategies, workload.Core[1:], testenv.Size(20, 2, 1), settings...)
		m.Variants = append(m.Variants, load(t, workload.Core[:1], settings[1:]...)...)
		m.Seed = 7001
		t.Run(strings.Join(settings, ","), func(t *testing.T) { expectTheory(t, run(t, m)) })
	}
}

// The attempt wins too late to count, and cannot be undone. Its caller must not be told that the lock was merely busy.
func TestACancelledRedsyncAttemptMayLeaveItsKeys(t *testing.T) {
	expect(t, runCell(t, "redsync", "calm", 1, "servers=1", "workers=1", "requests=2", "rate=0.238", "ttl=20s", "work=6s", "wait=3s", "retry=2.8s",
		"faults=[{do: pause, step: acquire, command: 1, nth: 2, for: 1.15*ttl}, {do: cancel, step: acquire, command: 1, when: executed, nth: 2}]"), "-")
}

func TestVerdictsFollowTheParameters(t *testing.T) {
	for _, c := range []struct{ strategy, scenario, setting, want string }{
		// A pause or slow work within the TTL breaks no lease.
		{"token-lua", "long-pause", "ttl=20s", "-"},
		{"token-lua", "long-pause", "pause=9s", "-"},
		{"set-nx-ex", "slow-work", "pause=5s", "-"},
		{"redsync", "slow-work", "ttl=16s", "-"},
		{"watchdog", "long-pause", "pause=9s", "-"},
		{"token-lua", "long-pause", "pause=11s", "ES"},
		// Work longer than the TTL needs no fault, unless a watchdog covers it.
		{"token-lua", "calm", "ttl=10ms", "ES"},
		{"watchdog", "calm", "ttl=10ms", "-"},
		{"local", "calm", "servers=1", "-"},
		{"local", "single-server", "servers=2", "ELS"},
		// With one node, Redlock is an ordinary lock.
		{"redsync", "eviction", "nodes=1", "ELS"},
		// Buyers keep arriving during the hold, however long the TTL makes it.
		{"redisson", "eviction", "ttl=30s", "ELS"},
		{"redisson", "clock-jump", "ttl=30s", "ELS"},
		{"redisson-unchecked", "overload", "wait=forever", "-"},
	} {
		t.Run(c.strategy+"/"+c.scenario+"/"+c.setting, func(t *testing.T) {
			expect(t, runCell(t, c.strategy, c.scenario, 2, c.setting), c.want)
		})
	}
}

// The model has the library's faults, which docs/redisson.md explains.
func TestRedissonHasTheLibrarysFaults(t *testing.T) {
	for _, c := range []struct{ strategy, scenario, want string }{
		{"redisson", "leaked-entry", "H"},
		{"watchdog", "leaked-entry", "-"},
		{"redisson", "late-release", "ES"},
		{"redisson", "dead-connection", "ES"},
		{"watchdog", "dead-connection", "-"},
	} {
		expect(t, runCell(t, c.strategy, "../../libraries/java/scenarios/"+c.scenario+".yaml", 3), c.want)
	}
}

// The table is checked against the runs above, so this checks the catalogue: that
// it has a scenario to show each flaw beside its cure.
func TestEachFlawHasATwinThatHolds(t *testing.T) {
	twins := map[string][2]string{
		"none": {"atomic", "calm"}, "local": {"token-lua", "calm"}, "setnx": {"set-nx-ex", "crash"},
		"setnx-expire": {"set-nx-ex", "crash-on-acquire"}, "set-nx-ex": {"token-lua", "lost-release-reply"},
		"finally-del": {"set-nx-ex", "calm"}, "token-get-del": {"token-lua", "release-race"},
		"thread-id": {"token-lua", "tutorial"}, "watchdog-naive": {"watchdog", "long-pause"},
		"redisson-unchecked": {"redisson", "overload"}, "unlock-before-commit": {"redisson", "calm"},
	}
	for _, s := range strategies.Builtin() {
		twin, hasTwin := twins[s.Name]
		if hasTwin != (s.Flaw != "") {
			t.Errorf("%s: has a twin = %v, but its flaw is %q", s.Name, hasTwin, s.Flaw)
		} else if hasTwin {
			cured := theoryOf(t, twin[0], twin[1])
			onlyFlawed := func(r rune) bool {
				return strings.ContainsRune("ELSPH", r) && !strings.Contains(strings.ToUpper(cured), string(r))
			}
			if !strings.ContainsFunc(theoryOf(t, s.Name, twin[1]), onlyFlawed) {
				t.Errorf("%s breaks nothing under %s that %s keeps", s.Name, twin[1], twin[0])
			}
		}
	}
}

func TestWaitWorksForEveryLock(t *testing.T) {
	var locks []string
	for _, s := range strategies.Builtin() {
		if s.NewLocker != nil && s.Name != "redisson-unchecked" && s.Name != "finally-del" && s.Name != "unlock-before-commit" {
			locks = append(locks, s.Name)
		}
	}
	// Each of 4 workers has 3 requests, and each hold takes a second.
	for wait, longest := range map[string]float64{"0": 0, "300ms": 0.3, "forever": -1} {
		for _, c := range run(t, matrix(t, locks, []string{"single-server"}, 1, "stock=10", "work=1s", "wait="+wait)).Cells {
			expect(t, &c, "-")
			switch waited := c.LongestWait.Seconds(); {
			case c.Served+c.TurnedAway != 12:
				t.Errorf("%s, wait=%s: %d served and %d turned away, want 12 in all", c.Strategy, wait, c.Served, c.TurnedAway)
			case longest < 0 && (c.TurnedAway > 0 || waited < 1):
				t.Errorf("%s, wait=%s: %d turned away and a longest wait of %v", c.Strategy, wait, c.TurnedAway, c.LongestWait)
			case longest >= 0 && (c.TurnedAway == 0 || waited < longest || waited > longest+0.01):
				t.Errorf("%s, wait=%s: %d turned away and a longest wait of %v", c.Strategy, wait, c.TurnedAway, c.LongestWait)
			}
		}
	}
}
