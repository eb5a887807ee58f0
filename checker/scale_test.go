package checker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/testenv"
)

// BenchmarkCheckCommand times "lockbench check" on 100,000 and 1,000,000 requests
// from 12 workers, with 10% unknown outcomes and no moment of quiet.
func BenchmarkCheckCommand(b *testing.B) {
	program := filepath.Join(b.TempDir(), "lockbench")
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/lockbench").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for name, trouble := range map[string]float64{"legal": 0, "illegal": 1e-4} {
		b.Run(name, func(b *testing.B) {
			check := func(requests int) (time.Duration, *os.ProcessState) {
				file := filepath.Join(b.TempDir(), "history.jsonl")
				s := shop{workers: 12, requests: requests, stock: int64(requests) * 9 / 10, unknown: 0.1, ttl: 1000, intrude: trouble, garble: trouble}
				if err := outdir.WriteFile(file, "", s.generate(1).Write); err != nil {
					b.Fatal(err)
				}
				cmd, start := exec.Command(program, "check", file), time.Now()
				if output, _ := cmd.CombinedOutput(); (cmd.ProcessState.ExitCode() == 1) != (trouble > 0) {
					b.Fatalf("%v: %s", cmd.ProcessState, output)
				}
				return time.Since(start), cmd.ProcessState
			}
			for b.Loop() {
				small, _ := check(100_000)
				large, process := check(1_000_000)
				b.ReportMetric(large.Seconds(), "s")
				b.ReportMetric(float64(large)/float64(small), "x-time")
				b.ReportMetric(testenv.PeakMegabytes(process), "peak-MB")
			}
		})
	}
}
