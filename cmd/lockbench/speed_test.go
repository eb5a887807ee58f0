package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

// timer returns a function that times "lockbench run" with more arguments.
func timer(b *testing.B) func(args string, env ...string) (seconds, peakMB float64) {
	program := testenv.Build(b, "cmd/lockbench")
	return func(args string, env ...string) (float64, float64) {
		cmd := exec.Command(program, append([]string{"run", "--out="}, strings.Fields(args)...)...)
		cmd.Env = append(os.Environ(), env...)
		return testenv.Time(b, cmd, 0)
	}
}

func BenchmarkTenTimesTheWork(b *testing.B) {
	const cell = "--strategy watchdog --scenario long-pause "
	for name, sizes := range map[string][2]string{
		"runs":     {"--runs 300", "--runs 3000"},
		"requests": {"--runs 6 --set stock=3000", "--runs 6 --set stock=30000"},
		"keys":     {"--runs 6 --set stock=3 --set keys=1000", "--runs 6 --set stock=3 --set keys=10000"},
	} {
		b.Run(name, func(b *testing.B) {
			run := timer(b)
			for b.Loop() {
				small, smallMB := run(cell + sizes[0])
				large, largeMB := run(cell + sizes[1])
				b.ReportMetric(large/small, "x-time")
				b.ReportMetric(largeMB/smallMB, "x-memory")
			}
		})
	}
}

func BenchmarkTwoCores(b *testing.B) {
	run := timer(b)
	for b.Loop() {
		one, _ := run("", "GOMAXPROCS=1")
		two, _ := run("", "GOMAXPROCS=2")
		b.ReportMetric(two, "s")
		b.ReportMetric(one/two, "x-one-core")
	}
}

// BenchmarkAgainstLive compares the wall clock of one run on each engine. The
// simulator's is the mean of 500, on every core.
func BenchmarkAgainstLive(b *testing.B) {
	const cell = "--strategy token-lua --scenario long-pause "
	server, run := livetest.Program(b), timer(b)
	for b.Loop() {
		live, _ := run(cell + "--runs 1 --redis-server " + server)
		simulated, _ := run(cell + "--runs 500")
		b.ReportMetric(live/(simulated/500), "x-live")
	}
}

// BenchmarkMemoryOfOneRun gives the peak memory of a run of 200,000 requests, for each request.
func BenchmarkMemoryOfOneRun(b *testing.B) {
	for _, strategy := range []string{"token-lua", "redsync"} {
		b.Run(strategy, func(b *testing.B) {
			run := timer(b)
			for b.Loop() {
				_, peakMB := run("--scenario calm --runs 1 --set requests=200000 --set stock=180000 --strategy " + strategy)
				b.ReportMetric(peakMB*1000/200_000, "kB/request")
			}
		})
	}
}
