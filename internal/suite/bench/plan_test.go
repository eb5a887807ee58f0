package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

func TestMain(m *testing.M) {
	live.ServeIfChild(strategies.Builtin())
	os.Exit(m.Run())
}

func parseSettings(t testing.TB, text string) (settings []workload.Setting) {
	for _, field := range strings.Fields(text) {
		setting, err := workload.ParseSetting(field)
		if err != nil {
			t.Fatal(err)
		}
		settings = append(settings, setting)
	}
	return settings
}

func newPlan(t testing.TB, names, settings string, contention ...int) *Plan {
	levels, err := Levels([]string{DefaultScenario}, parseSettings(t, settings), contention)
	if err != nil {
		t.Fatal(err)
	}
	p := &Plan{Levels: levels, Seed: 1, Runs: 1, Duration: time.Minute, Replay: suite.CommandLine("lockbench")}
	for _, name := range strings.Fields(names) {
		strategy, err := strategies.Builtin().Find(name)
		if err != nil {
			t.Fatal(err)
		}
		p.Strategies = append(p.Strategies, strategy)
	}
	return p
}

func openEngine(t testing.TB, delay time.Duration) *live.Engine {
	eng, err := live.Open(t.Context(), live.Options{Registry: strategies.Builtin(), Program: livetest.Program(t), Slots: 1, Delay: delay})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { eng.Close() })
	return eng
}

func TestLevels(t *testing.T) {
	for _, c := range []struct {
		source, settings string
		contention       []int
		want             string
	}{
		{"bench", "", nil, "1x1 3x1 3x4 3x16 "},
		{"bench", "servers=1", nil, "1x1 1x4 1x16 "},
		{"bench", "workers=2", nil, "3x2 "},
		{"bench", "", []int{6, 2, 6}, "2x1 3x2 "},
		{"calm", "", nil, "3x4 "},
		{"bench", "", []int{8}, "--contention 8: they cannot be spread evenly over 3 servers: use 6, or --set servers"},
		{"bench", "", []int{0}, "--contention 0: want from 1 to 10,000 workers"},
		{"bench", "workers=2", []int{6}, "--contention and --set workers both give the number of workers: choose one"},
	} {
		levels, err := Levels([]string{c.source}, parseSettings(t, c.settings), c.contention)
		var got string
		for _, level := range levels {
			got += fmt.Sprintf("%dx%d ", level.Scenario.Servers, level.Scenario.Workers)
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// tiring is an engine that notes its jobs, and fails after some.
type tiring struct {
	engine.Engine
	jobs []string
}

var errTired = errors.New("tired")

func (*tiring) Name() string { return engine.Live }
func (*tiring) Slots() int   { return 1 }

func (e *tiring) RunFor(_ context.Context, job *engine.Job, _ time.Duration) (engine.Outcome, error) {
	if len(e.jobs) == 18 {
		return engine.Outcome{}, errTired
	}
	e.jobs = append(e.jobs, fmt.Sprint(job.Strategy, job.Scenario.Workers))
	var s script
	s.refuse("a", 0, 61_000)
	return engine.Outcome{History: s.history(), Report: checker.Report{
		Findings: checker.Uniform(checker.Held, "").Findings, Cost: checker.Cost{TurnedAway: 1},
	}}, nil
}

func TestRoundsAreInterleavedAndSurviveAnInterruption(t *testing.T) {
	p, eng := newPlan(t, "none atomic setnx", "", 3, 6), new(tiring)
	p.Runs = 6
	r, err := p.Run(t.Context(), eng)
	if !errors.Is(err, errTired) || !r.Interrupted || len(r.Cells) != 6 {
		t.Fatalf("got %d cells and the error %v", len(r.Cells), err)
	}
	for round := range slices.Chunk(eng.jobs, 6) {
		if len(slices.Compact(slices.Sorted(slices.Values(round)))) != 6 {
			t.Errorf("the round %v does not visit every cell", round)
		}
	}
	if slices.Equal(eng.jobs[:6], eng.jobs[6:12]) {
		t.Errorf("two rounds had the same order: %v", eng.jobs)
	}
	for _, c := range r.Cells {
		if c.Runs != 3 || len(c.Bench.SalesPerSecond.Samples) != 3 || len(c.Notes) != 1 || c.TurnedAway != 0 {
			t.Errorf("want 3 runs, a note on the intervals and nobody turned away, got %+v", c)
		}
	}
}

func TestByDefaultAContendedLockIsMeasuredForLongest(t *testing.T) {
	p := newPlan(t, "atomic token-lua", "", 1, 48)
	p.Duration = 0
	r, err := p.Run(t.Context(), new(tiring))
	if err != nil {
		t.Fatal(err)
	}
	var (
		lengths []time.Duration
		total   time.Duration
	)
	for _, c := range r.Cells {
		lengths, total = append(lengths, c.Bench.Duration), total+c.Bench.Duration
	}
	if want := []time.Duration{100 * ms, 500 * ms, 100 * ms, 1500 * ms}; !slices.Equal(lengths, want) || p.Length() != total {
		t.Errorf("the runs took %v, of %s that were planned; want %v", lengths, p.Length(), want)
	}
}

// The runs end with their requests, so every bound here holds on any machine.
func TestMeasuresRealServers(t *testing.T) {
	const delay, work = 2 * time.Millisecond, 20 * time.Millisecond
	p := newPlan(t, "none token-lua", "requests=24 work=20ms", 6)
	r, err := p.Run(t.Context(), openEngine(t, delay))
	if err != nil {
		t.Fatal(err)
	}
	if c := r.Cells[0]; c.Properties.Of(checker.Stock).Verdict != checker.Broken || c.LostUpdates == 0 || c.Bench.RoundTripsPerSale.Median != 2 {
		t.Errorf("with no lock, want lost updates at 2 round trips a sale, got %+v and %+v", c, c.Bench)
	}
	c := r.Cells[1]
	if c.Verdict() != checker.Held || c.Sales != 24 || c.Bench.Fairness.Median != 1 || len(c.Bench.HandOff.Samples) != 1 {
		t.Errorf("under a lock, want 24 even sales with hand-offs, got %+v and %+v", c, c.Bench)
	}
	if b := c.Bench; b.Acquire.P50.Median < float64(delay) || b.EndToEnd.P50.Median < float64(work+4*delay) ||
		b.SalesPerSecond.Median > 1/(work+3*delay).Seconds() || b.RoundTripsPerSale.Median < 4 {
		t.Errorf("the figures are better than the work and the delay allow: %+v", b)
	}
}
