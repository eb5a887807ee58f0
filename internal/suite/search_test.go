package suite_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
)

func hunt(t *testing.T, budget int, shard *results.Shard, names ...string) *results.Results {
	t.Helper()
	s := &search.Search{Strategies: find(t, names...), Seed: 1, Budget: budget, Shard: shard, Replay: suite.CommandLine("lockbench")}
	r, err := s.Run(t.Context(), newPool(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSearchFindsAndShrinksEachFlaw(t *testing.T) {
	// A lock that lets two in while both are promised breaks lease, and may break more.
	flaws := map[string]checker.Property{
		"none": checker.Stock, "local": checker.Lease, "setnx": checker.Progress, "setnx-expire": "", "set-nx-ex": checker.Lease,
		"finally-del": checker.Lease, "token-get-del": checker.Lease, "thread-id": checker.Lease,
		"watchdog-naive": checker.Lease, "redisson-unchecked": checker.Exclusion,

		"bare-pexpire": checker.Lease, "renewal-gives-up": checker.Exclusion, "watchdog-outlives-release": checker.Progress,
		"resent-reentry": checker.Progress, "lease-from-reply": checker.Lease, "token-per-locker": checker.Lease, "expire-zero": checker.Lease,
	}
	if !testenv.Race {
		flaws["redisson-pooled"] = checker.Lease
	}
	for name, property := range flaws {
		t.Run(name, func(t *testing.T) {
			c := hunt(t, search.DefaultBudget, nil, name).Cells[0]
			found := c.Search.Found
			if found == nil || c.Verdict() != checker.Broken || property != "" && !slices.Contains(c.With(checker.Broken), property) {
				t.Fatalf("verdicts %+v, want %s broken", c.Properties, property)
			}
			if found.Faults > 3 || found.Workers > 3 || found.Requests > 7 || c.Story == nil {
				t.Fatalf("shrunk only to %+v, with story %v", found, c.Story)
			}
			t.Logf("%s\n%s", c.Story.Caption, found.YAML)
			file := filepath.Join(t.TempDir(), "found.yaml")
			if err := os.WriteFile(file, []byte(found.YAML), 0o600); err != nil {
				t.Fatal(err)
			}
			again := runCell(t, name, file, 1)
			if unknown := again.With(checker.Unknown); len(unknown) > 0 {
				t.Errorf("the saved scenario leaves %v with no verdict", unknown)
			}
			for _, broken := range c.With(checker.Broken) {
				if diff := cmp.Diff(c.Properties.Of(broken).Witness, again.Properties.Of(broken).Witness); diff != "" {
					t.Errorf("the saved scenario gives another witness of %s:\n%s", broken, diff)
				}
			}
		})
	}
}

func TestSearchRaisesNoFalseAlarm(t *testing.T) {
	names := []string{"sound", "sound-renewing"}
	for _, s := range strategies.Builtin() {
		if s.Flaw == "" {
			names = append(names, s.Name)
		}
	}
	budget := testenv.Seeds(search.DefaultBudget, 400, 40)
	for _, c := range hunt(t, budget, nil, names...).Cells {
		if _, worst := c.Worst(); worst.Verdict != checker.Held || c.Runs != budget || len(c.Notes) > 0 {
			t.Errorf("%s after %d runs: %+v %v %q", c.Strategy, c.Runs, worst, worst.Witness, c.Notes)
		} else if n := c.Search.Coverage; n.None.Runs+n.One.Runs+n.Two.Runs+n.Mixes != budget {
			t.Errorf("%s: coverage %+v does not add up to %d", c.Strategy, n, budget)
		}
	}
}

func encode(t *testing.T, r *results.Results) string {
	t.Helper()
	var text bytes.Buffer
	if err := r.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// checkShards passes each part through its file format, and merges them out of order.
func checkShards(t *testing.T, count int, work func(*results.Shard) *results.Results) {
	var parts []results.Part
	for index := count; index >= 1; index-- {
		part, err := results.Decode(strings.NewReader(encode(t, work(&results.Shard{Index: index, Count: count}))))
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, results.Part{File: fmt.Sprint(index), Results: part})
	}
	merged, err := results.Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(encode(t, work(nil)), encode(t, merged)); diff != "" {
		t.Errorf("merged shards differ from the whole (-whole +merged):\n%s", diff)
	}
}

func TestMergedShardsEqualTheWhole(t *testing.T) {
	t.Run("run", func(t *testing.T) {
		checkShards(t, 4, func(shard *results.Shard) *results.Results {
			m := matrix(t, []string{"thread-id", "atomic"}, []string{"slow-work", "lost-reply"}, 3, "stock=20")
			m.Shard, m.Tell = shard, engine.TellIfBroken
			return run(t, m)
		})
	})
	t.Run("search that finds", func(t *testing.T) {
		checkShards(t, 3, func(shard *results.Shard) *results.Results { return hunt(t, 300, shard, "token-get-del", "local") })
	})
	t.Run("search that reaches pairs and mixes", func(t *testing.T) {
		checkShards(t, 2, func(shard *results.Shard) *results.Results {
			r := hunt(t, testenv.Seeds(5000, 2000, 100), shard, "atomic")
			if n := r.Cells[0].Search.Coverage; !testenv.Race && !testing.Short() && (n.Two.Runs == 0 || n.Mixes == 0 || n.One.Runs != n.One.Possible) {
				t.Errorf("coverage %+v did not reach every stage", n)
			}
			return r
		})
	})
}

func TestDuties(t *testing.T) {
	const all, lease, store, none = "elsp", "lp", "sp", ""
	for _, c := range []struct {
		faults          string
		fixed, renewing string
	}{
		{"", all, all},
		{"{do: crash, step: after-read}", all, all},
		{"{do: slow-work, for: 4s}", all, all},
		{"{do: slow-work, for: 5s}", lease, all},
		{"{do: pause, step: after-read, for: 3s}", all, all},
		{"{do: pause, step: after-read, for: 4s}", all, lease},
		{"{do: pause, every: 1s, for: 1ms}", lease, lease},
		{"{do: lose-reply}", lease, lease}, // The client's timeout is 5 s.
		{"{do: lose-reply, mode: refusing}", all, all},
		{"{do: partition, at: 1s, for: 1s, mode: refusing}", all, all},
		{"{do: partition, at: 1s, for: 1s, mode: refusing}, {do: partition, at: 5s, for: 1s, mode: refusing}", lease, lease},
		{"{do: evict, at: 1s}", none, none},
		{"{do: delay-request, step: write, for: 1ms}", none, none},
	} {
		scenario := load(t, []string{"calm"}, "faults=["+c.faults+"]")[0].Scenario
		for kind, want := range map[strategies.Kind]string{
			strategies.Fixed: c.fixed, strategies.Renewing: c.renewing, strategies.Fenced: store, strategies.LockFree: store,
		} {
			var got string
			for _, property := range suite.Duties(kind, &scenario) {
				got += string(property[:1])
			}
			if got != want {
				t.Errorf("%s under [%s]: duties %q, want %q", kind, c.faults, got, want)
			}
		}
	}
}
