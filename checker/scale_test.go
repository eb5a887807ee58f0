package checker_test

import (
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/testenv"
)

// BenchmarkCheckCommand times "lockbench check" on 100,000 and 1,000,000 requests
// from 12 workers, with 10% unknown outcomes and no moment of quiet.
func BenchmarkCheckCommand(b *testing.B) {
	program := testenv.Build(b)
	for name, trouble := range map[string]float64{"legal": 0, "illegal": 1e-4} {
		b.Run(name, func(b *testing.B) {
			check := func(requests int) (seconds, peakMB float64) {
				file := filepath.Join(b.TempDir(), "history.jsonl")
				s := shop{workers: 12, requests: requests, stock: int64(requests) * 9 / 10, unknown: 0.1, ttl: 1000, intrude: trouble, garble: trouble}
				if err := outdir.WriteFile(file, "", s.generate(1).Write); err != nil {
					b.Fatal(err)
				}
				return testenv.Time(b, exec.Command(program, "check", file), int(math.Ceil(trouble)))
			}
			for b.Loop() {
				small, _ := check(100_000)
				large, peak := check(1_000_000)
				b.ReportMetric(large, "s")
				b.ReportMetric(large/small, "x-time")
				b.ReportMetric(peak, "peak-MB")
			}
		})
	}
}
