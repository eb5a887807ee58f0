package search

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/flawed"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/sim"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
)

// twoBugs is set-nx-ex, whose late DEL frees another's lock. Besides, its server
// refuses all buyers once a release has failed.
var twoBugs = strategies.Strategy{Name: "two-bugs", Kind: strategies.Fixed, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
	acquire := builtin("set-nx-ex").NewLocker(cfg)
	wedged, wedge := context.WithCancel(context.Background())
	cfg.OnClose(wedge)
	return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
		if wedged.Err() != nil {
			return strategies.Lock{}, strategies.ErrBusy
		}
		lock, err := acquire(ctx, claim)
		return strategies.Lock{Until: lock.Until, Release: func(ctx context.Context) error {
			err := lock.Release(ctx)
			if err != nil && strings.Contains(err.Error(), "BUSY") {
				wedge()
			}
			return err
		}}, err
	}
}}

// noTimeout is redsync on clients that wait for ever, so one silent node stops it.
var noTimeout = strategies.Strategy{Name: "no-timeout", Kind: strategies.Fixed, Nodes: 3, NewLocker: func(cfg strategies.Config) strategies.Locker {
	for i, node := range cfg.Nodes {
		cfg.Nodes[i] = node.WithTimeout(0)
	}
	return builtin("redsync").NewLocker(cfg)
}}

func TestALockOwesProgressBesideASilentNode(t *testing.T) {
	for want, strategy := range map[checker.Verdict]strategies.Strategy{checker.Broken: noTimeout, checker.Held: builtin("redsync")} {
		all := testbeds(strategy)
		c := search(t, strategy, Search{Seed: 1, Budget: MinBudget, workloads: all[len(all)-1:]})
		if got := c.Properties.Of(checker.Progress); got.Verdict != want {
			t.Errorf("%s: progress is %s, want %s: %v", strategy.Name, got.Verdict, want, got.Witness)
		}
	}
}

var pool engine.Engine

func TestMain(m *testing.M) {
	sim.ServeIfChild(slices.Concat(strategies.Builtin(), flawed.All, []strategies.Strategy{twoBugs, noTimeout}))
	pool = sim.NewPool(sim.Program{})
	defer pool.Close()
	m.Run()
}

func builtin(name string) strategies.Strategy {
	strategy, _ := strategies.Builtin().Find(name)
	return strategy
}

func search(t *testing.T, strategy strategies.Strategy, s Search) *results.Cell {
	t.Helper()
	s.Strategies, s.Replay = []strategies.Strategy{strategy}, suite.CommandLine("lockbench")
	r, err := s.Run(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	return &r.Cells[0]
}

func TestRaisesNoFalseAlarm(t *testing.T) {
	sound := slices.DeleteFunc(strategies.Builtin(), func(s strategies.Strategy) bool { return !flawed.Sound(s) })
	for _, bug := range flawed.Known {
		if !slices.Contains(sound.Names(), bug.Twin.Name) {
			sound = append(sound, bug.Twin)
		}
	}
	budget := testenv.Size(DefaultBudget, 400, 40)
	for _, strategy := range sound {
		t.Run(strategy.Name, func(t *testing.T) {
			c := search(t, strategy, Search{Seed: 1, Budget: budget})
			for _, find := range c.Finds() {
				_, worst := find.Worst()
				t.Errorf("run %d: %s%s\n%s", find.Runs, worst.Reason, find.Story.Caption, find.Search.Found.YAML)
			}
			if n := c.Search.Coverage; c.Verdict() != checker.Held || n.None.Runs+n.One.Runs+n.Two.Runs+n.Mixes != budget || len(c.Notes) > 0 {
				t.Errorf("%s, with coverage %+v of %d runs and the notes %q", c.Verdict(), n, budget, c.Notes)
			}
		})
	}
}
