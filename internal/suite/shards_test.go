// These searches are long, and run the same code as the short ones that the race detector sees.

//go:build !race

package suite_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/run/engine"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/internal/suite/search"
	"github.com/lockbench/lockbench/results"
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
			r := hunt(t, 1500, shard, "atomic")
			if n := r.Cells[0].Search.Coverage; n.Two.Runs == 0 || n.Mixes == 0 || n.One.Runs != n.One.Possible {
				t.Errorf("coverage %+v did not reach every stage", n)
			}
			return r
		})
	})
}
