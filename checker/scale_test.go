package checker_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

// BenchmarkCheckCommand times "lockbench check" on 100,000 and 1,000,000 requests
// from 12 workers, with 10% unknown outcomes and no moment of quiet.
func BenchmarkCheckCommand(b *testing.B) {
	program := testenv.Build(b, "cmd/lockbench")
	for name, trouble := range map[string]float64{"legal": 0, "illegal": 1e-4} {
		b.Run(name, func(b *testing.B) {
			write := func(requests int) (file string) {
				file = filepath.Join(b.TempDir(), "history.jsonl")
				s := shop{workers: 12, requests: requests, stock: int64(requests) * 9 / 10, unknown: 0.1, ttl: 1000, coarse: true, intrude: trouble, garble: trouble}
				var text bytes.Buffer
				if err := errors.Join(s.generate(1).packed().Write(&text), os.WriteFile(file, text.Bytes(), 0o600)); err != nil {
					b.Fatal(err)
				}
				return file
			}
			smallFile, largeFile, code := write(100_000), write(1_000_000), int(math.Ceil(trouble))
			for b.Loop() {
				small, _ := testenv.Time(b, exec.Command(program, "check", smallFile), code)
				large, peak := testenv.Time(b, exec.Command(program, "check", largeFile), code)
				piped, pipedPeak := testenv.Time(b, exec.Command("sh", "-c", `cat "$1" | "$0" check -`, program, largeFile), code)
				b.ReportMetric(large, "s")
				b.ReportMetric(large/small, "x-time")
				b.ReportMetric(peak, "peak-MB")
				b.ReportMetric(piped, "piped-s")
				b.ReportMetric(pipedPeak, "piped-peak-MB")
			}
		})
	}
}

// BenchmarkSmallHistory checks a run of the size that a search makes by the thousand.
func BenchmarkSmallHistory(b *testing.B) {
	h := shop{workers: 4, requests: 8, stock: 8, ttl: 1000}.generate(1).packed()
	h.TTL, h.Handoff = 1000, 500
	for b.Loop() {
		if report, err := checker.CheckDuties(h, checker.Fixed); err != nil || report.Findings[checker.Stock].Verdict != checker.Held {
			b.Fatal(report, err)
		}
	}
}

// measure returns how long do takes, and the most that it adds to the heap.
func measure(b *testing.B, do func() (legal bool)) (seconds, peakMB float64) {
	heap := func() float64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / 1e6
	}
	runtime.GC()
	before, start, done := heap(), time.Now(), make(chan bool)
	go func() { done <- do() }()
	for {
		select {
		case legal := <-done:
			if !legal {
				b.Fatal("the history is illegal")
			}
			return time.Since(start).Seconds(), max(peakMB, heap()-before)
		case <-time.After(time.Millisecond):
			peakMB = max(peakMB, heap()-before)
		}
	}
}

// BenchmarkAgainstWholeHistory checks exclusion in 100,000 lock operations from
// 12 workers. One peer gives porcupine each call as it was logged. The other
// borrows the checker's first step, and narrows each call to a point.
func BenchmarkAgainstWholeHistory(b *testing.B) {
	h := shop{workers: 12, requests: 50_000, stock: 50_000}.generate(1)
	h.Stock, h.Events = nil, slices.DeleteFunc(h.Events, func(e history.Event) bool { return e.Op != history.Acquire && e.Op != history.Release })
	packed := h.packed()
	for name, peer := range map[string]func(*draft) bool{"as-logged": exclusionAsLogged, "narrowed": wholeExclusion} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ours, ourMB := measure(b, func() bool {
					report, err := checker.Check(packed)
					return err == nil && report.Findings[checker.Exclusion].Verdict == checker.Held
				})
				whole, wholeMB := measure(b, func() bool { return peer(h) })
				b.ReportMetric(ours, "s")
				b.ReportMetric(whole, "whole-s")
				b.ReportMetric(whole/ours, "x-speed")
				b.ReportMetric(wholeMB/ourMB, "x-less-memory")
			}
		})
	}
}

func exclusionAsLogged(h *draft) bool {
	var ops []porcupine.Operation
	invoked := map[string]int{}
	for i, e := range h.Events {
		if e.Type == history.Invoke {
			invoked[e.Worker] = i
		} else {
			ops = append(ops, porcupine.Operation{Input: lockCall{e.Worker, e.Op == history.Acquire}, Call: int64(invoked[e.Worker]), Return: int64(i)})
		}
	}
	return porcupine.CheckOperations(wholeMutex, ops)
}
