package report_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// A fixed lease is safe if the work and the pause fit in it. A watchdog renews after each
// third of the TTL, so it is safe if the pause and the work up to a renewal do. Only a TTL
// above one and a half pauses is safe for a watchdog whatever the work.
func TestTTLAdviceAgreesWithTheory(t *testing.T) {
	t.Parallel()
	const s = time.Second
	holds := [][2]time.Duration{{5 * s, 8 * s}}
	random := rand.New(rand.NewPCG(1, 2))
	for range testenv.Size(200, 3, 1) {
		holds = append(holds, [2]time.Duration{time.Duration(1+random.IntN(6000)) * time.Millisecond, time.Duration(500+random.IntN(12000)) * time.Millisecond})
	}
	for _, hold := range holds {
		work, pause := hold[0], hold[1]
		// The TTLs lie on both limits, and a little above them.
		margin, values := (work+pause)/50, map[time.Duration]bool{}
		var texts []string
		for _, ttl := range []time.Duration{work + pause, work + pause + margin, pause * 3 / 2, pause*3/2 + margin} {
			if ttl = ttl.Truncate(time.Millisecond); !values[ttl] {
				values[ttl], texts = true, append(texts, ttl.String())
			}
		}
		sweep := digest.NewSweep(sample{
			command: "sweep", strategies: "token-lua watchdog", scenarios: "worst-pause crash", runs: 1,
			vary: []string{"ttl=" + strings.Join(texts, ",")}, settings: []string{"work=" + work.String(), "pause=" + pause.String(), "workers=1", "stock=8"},
		}.make())
		for strategy, limit := range map[string]time.Duration{"token-lua": work + pause, "watchdog": pause * 3 / 2} {
			where, want := fmt.Sprintf("%s with work of %s and a pause of %s", strategy, work, pause), ""
			for i, c := range sweep.Line(strategy, results.WorstPause, "") {
				ttl := must(time.ParseDuration(sweep.X.Values[i]))
				left := ttl - work - pause
				if strategy == "watchdog" {
					left = ttl - min(work, ttl/3) - pause
				}
				// A TTL with almost nothing to spare may be called unsafe, but none that is short may be called safe.
				if left <= 0 && digest.Kept(c) || left > margin/2 && !digest.Kept(c) {
					t.Errorf("%s: a TTL of %s has %s to spare, and the cell says %s", where, ttl, left, digest.Summary(c))
				}
				if want == "" && ttl > limit && digest.Kept(c) {
					want = sweep.X.Values[i]
				}
			}
			// A crash stalls sales for the rest of the TTL, a waiter's sleep and the next holder's work.
			got := sweep.Advise(strategy, "")
			if got.TTL != want || want == "" {
				t.Errorf("%s: the advice is %+v, want a TTL of %s", where, got, want)
			} else if ttl, stall := results.Amount(want), results.Amount(got.Stall); stall < ttl*0.99 || stall > ttl+work.Seconds()+0.7 {
				t.Errorf("%s: a TTL of %s is said to cost a stall of %s", where, want, got.Stall)
			}
		}
	}
}

func TestAGridRecommendsATTLForEachPauseWithItsPrice(t *testing.T) {
	r := aGrid()
	wantAll(t, printed(t, "table", r), "safe for work of 20 ms and each pause",
		"token-lua 2s 5s 5.", "token-lua 15s 20s 20.", "token-lua 30s none - try a TTL above 30 s", "two inside, but the stock stays right")
	wantAll(t, strings.Join(draw(t, chart.Overview(r)[0], chart.Slide).words(), " "), "recommended TTL", "stall after a crash", "stall 5.")
}

func TestNoTTLIsRecommendedOnDoubtfulGrounds(t *testing.T) {
	point := func(r *results.Results, scenario string) *results.Cell {
		return digest.NewSweep(r).Point("token-lua", scenario, "20s", "2s")
	}
	for want, edit := range map[string]func(*results.Results){
		"flawed, whatever the TTL": func(r *results.Results) { r.Strategies[0].Flaw = "it frees another's lock" },
		"some runs had no verdict": func(r *results.Results) { point(r, "crash").Properties.Of(checker.Handoff).Verdict = checker.Unknown },
		"even the longest TTL broke": func(r *results.Results) {
			point(r, results.WorstPause).Properties.Of(checker.Exclusion).Verdict = checker.Broken
		},
		"": func(r *results.Results) { r.Interrupted = true },
	} {
		r := aGrid()
		edit(r)
		if got := digest.NewSweep(r).Advise("token-lua", "2s"); got.TTL != "" || got.Remark != want {
			t.Errorf("the advice is %+v, want no TTL and the remark %q", got, want)
		}
	}
}
