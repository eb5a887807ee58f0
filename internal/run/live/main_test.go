package live_test

import (
	"cmp"
	"context"
	"log"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/cli"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// asCommand makes the test binary behave as the lockbench command.
const asCommand = "LOCKBENCH_TEST_AS_COMMAND"

var panicking = strategies.Strategy{Name: "panicking", Kind: strategies.Fixed, Nodes: 1, NewLocker: func(strategies.Config) strategies.Locker {
	return func(context.Context, strategies.Claim) (strategies.Lock, error) { panic("a bug in the lock") }
}}

// closedFolder names the folder in which ownClient leaves a file for each client that it closes.
const closedFolder = "LOCKBENCH_TEST_CLOSED"

// ownClient is set-nx-ex on a go-redis client with the default options, which speaks RESP3.
func ownClient(name string, useDialer bool) strategies.Strategy {
	strategy, _ := strategies.Builtin().Find("set-nx-ex")
	newLocker := strategy.NewLocker
	strategy.Name, strategy.NewLocker = name, func(cfg strategies.Config) strategies.Locker {
		options := &redis.Options{Addr: cfg.Addrs[0], ReadTimeout: cfg.Timeout}
		if useDialer {
			options.Dialer = cfg.Dial
		}
		cfg.Nodes = []*redis.Client{redis.NewClient(options)}
		cfg.OnClose(func() { _, _ = os.CreateTemp(os.Getenv(closedFolder), "") })
		return newLocker(cfg)
	}
	return strategy
}

var registry = append(strategies.Builtin(), panicking, ownClient("by-address", false), ownClient("by-dialer", true), discovering, ownSQL)

func TestMain(m *testing.M) {
	live.ServeIfChild(registry)
	sim.ServeIfChild(registry)
	if name := os.Getenv(asAdapter); name != "" {
		log.Fatal(serveAdapter(name))
	}
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(os.Stdout, os.Stderr, os.Args[1:], nil))
	}
	m.Run()
	if common != nil {
		_ = common.Close()
	}
}

func newJob(t *testing.T, strategy, source string, settings ...string) *engine.Job {
	t.Helper()
	parsed, err := workload.ParseSettings(settings)
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := workload.Load(source, parsed...)
	if err != nil {
		t.Fatal(err)
	}
	return &engine.Job{Strategy: strategy, Scenario: scenario, Seed: 1, KeepHistory: true}
}

func scenarioFile(t *testing.T, yaml string) string {
	path := t.TempDir() + "/scenario.yaml"
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// timeScale leaves a TTL of 5 s. The engine then bears with a machine that stalls for 250 ms.
const timeScale = 0.5

// slots is how many runs an engine, or a test, makes at once.
const slots = 16

func openEngine(t *testing.T, options live.Options) *live.Engine {
	t.Helper()
	options.Registry, options.Program, options.Slots = registry, livetest.Program(t), slots
	options.TimeScale = cmp.Or(options.TimeScale, timeScale)
	eng, err := live.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return eng
}

// open returns an engine that lasts as long as the test.
func open(t *testing.T, options live.Options) *live.Engine {
	t.Helper()
	eng := openEngine(t, options)
	t.Cleanup(func() { _ = eng.Close() })
	return eng
}

var (
	common        *live.Engine
	openingCommon sync.Mutex
)

// usual returns the engine of all the tests that need no options. One engine starts the
// processes of its runs in turn, so that they do not stall the runs that are under way.
func usual(t *testing.T) *live.Engine {
	t.Helper()
	openingCommon.Lock()
	defer openingCommon.Unlock()
	if common == nil {
		common = openEngine(t, live.Options{})
	}
	return common
}

func stalled(outcome engine.Outcome) bool {
	return strings.Contains(outcome.Report.Findings[checker.Stock].Reason+strings.Join(outcome.Notes, ""), "stalled")
}

// run makes a job, and checks its verdicts.
func run(t *testing.T, eng engine.Engine, job *engine.Job, want string) engine.Outcome {
	t.Helper()
	outcome, err := eng.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	wantVerdicts(t, outcome, want)
	return outcome
}

// verdicts gives a character for each property: its initial if it broke, - if it
// held, / if it does not apply, and ? if it is unknown.
func verdicts(outcome engine.Outcome) (text string) {
	for _, p := range checker.Properties {
		text += map[checker.Verdict]string{
			checker.Broken: strings.ToUpper(string(p[:1])), checker.Held: "-", checker.NotApplicable: "/", checker.Unknown: "?",
		}[outcome.Report.Findings[p].Verdict]
	}
	return text
}

func wantVerdicts(t *testing.T, outcome engine.Outcome, want string) {
	t.Helper()
	if got := verdicts(outcome); got != want {
		t.Errorf("the verdicts are %s, want %s", got, want)
		for property, f := range outcome.Report.Findings {
			if f.Witness != nil {
				f.Reason = f.Witness.Sentence
			}
			t.Logf("%s: %s %s", property, f.Verdict, f.Reason)
		}
	}
}

// sleepers runs subtests that mostly sleep, more at once than t.Parallel would.
type sleepers struct {
	t     *testing.T
	slots chan struct{}
	all   sync.WaitGroup
}

func newSleepers(t *testing.T) *sleepers {
	livetest.Program(t)
	return &sleepers{t: t, slots: make(chan struct{}, slots)}
}

func (s *sleepers) run(name string, test func(*testing.T)) {
	s.slots <- struct{}{}
	s.all.Go(func() {
		defer func() { <-s.slots }()
		s.t.Run(name, test)
	})
}
