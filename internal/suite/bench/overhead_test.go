package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// BenchmarkAgainstBareLoop shows what the harness costs. Each iteration measures
// token-lua twice, in alternating order: by a Plan, and by a plain go-redis loop
// that records and checks nothing. "ratio" is the median of the first speed over
// the second, with its 95% interval.
//
//	go test ./internal/suite/bench -run '^$' -bench AgainstBareLoop -benchtime 20x
func BenchmarkAgainstBareLoop(b *testing.B) {
	for _, workers := range []int{1, 12} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			// The bare loop is one process, so the plan has one server.
			p, eng := newPlan(b, "token-lua", "servers=1", workers), openEngine(b, 0)
			p.Warmup, p.Duration = 50*time.Millisecond, 250*time.Millisecond
			store, lock := livetest.Start(b).Client.Options().Addr, livetest.Start(b).Client.Options().Addr
			sides := [2]func() float64{func() float64 {
				r, err := p.Run(b.Context(), eng)
				if err != nil || r.Cells[0].Bench == nil {
					b.Fatal(err, r.Cells)
				}
				return r.Cells[0].Bench.SalesPerSecond.Median
			}, func() float64 { return bareLoop(b, p, store, lock) }}

			var speeds [2][]float64
			var ratios []float64
			for i := 0; b.Loop(); i++ {
				for _, side := range []int{i % 2, 1 - i%2} {
					speeds[side] = append(speeds[side], sides[side]())
				}
				ratios = append(ratios, speeds[0][i]/speeds[1][i])
			}
			ratio := results.NewEstimate(ratios)
			for unit, value := range map[string]float64{
				"ns/op": 0, "ratio": ratio.Median, "ratio-low": ratio.Low, "ratio-high": ratio.High,
				"bench-sales/s": results.NewEstimate(speeds[0]).Median, "bare-sales/s": results.NewEstimate(speeds[1]).Median,
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}

// bareLoop returns the sales per second of clients with go-redis's defaults.
func bareLoop(b *testing.B, p *Plan, storeAddr, lockAddr string) float64 {
	source, err := os.ReadFile("../../../strategies/lua/release.lua")
	if err != nil {
		b.Fatal(err)
	}
	ctx, scenario, release := context.Background(), p.Levels[0].Scenario, redis.NewScript(string(source))
	store, lock := redis.NewClient(&redis.Options{Addr: storeAddr}), redis.NewClient(&redis.Options{Addr: lockAddr})
	defer store.Close()
	defer lock.Close()
	must := func(err error) {
		if err != nil {
			b.Error(err)
		}
	}
	must(store.Set(ctx, "stock", workload.MaxStock, 0).Err())
	var (
		sales   atomic.Int64
		stopped atomic.Bool
		workers sync.WaitGroup
	)
	for range scenario.Workers {
		workers.Go(func() {
			for !stopped.Load() && !b.Failed() {
				token := rand.Text()
				must(strategies.Backoff(scenario.Retry).Retry(ctx, strategies.Forever, func() error {
					if won, err := lock.SetNX(ctx, "lock", token, time.Duration(scenario.TTL)).Result(); !won && err == nil {
						return strategies.ErrBusy
					}
					return nil
				}))
				stock, err := store.Get(ctx, "stock").Int64()
				must(err)
				must(store.Set(ctx, "stock", stock-1, 0).Err())
				must(release.Run(ctx, lock, []string{"lock"}, token).Err())
				sales.Add(1)
			}
		})
	}
	time.Sleep(p.Warmup)
	start, before := time.Now(), sales.Load()
	time.Sleep(p.Duration)
	speed := float64(sales.Load()-before) / time.Since(start).Seconds()
	stopped.Store(true)
	workers.Wait()
	return speed
}
