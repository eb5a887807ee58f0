package results

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
)

// MaxShards is the most parts that work can be split into.
const MaxShards = 10_000

// Shard is one of several parts of a command's work.
type Shard struct {
	// Index counts from 1 to Count.
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (*Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if s := (Shard{index, count}); indexErr == nil && countErr == nil && s.valid() {
		return &s, nil
	}
	return nil, fmt.Errorf("want I/N with I from 1 to N and N up to %d, such as 2/4, not %q", MaxShards, text)
}

func (s *Shard) valid() bool { return 1 <= s.Index && s.Index <= s.Count && s.Count <= MaxShards }

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Has reports whether the n-th piece of work, from 0, is this shard's. A nil
// shard has all the work.
func (s *Shard) Has(n int) bool { return s == nil || n%s.Count == s.Index-1 }

// Share is how many of the first total pieces of work the shard has.
func (s *Shard) Share(total int) int {
	if s == nil {
		return total
	}
	return (total + s.Count - s.Index) / s.Count
}

// Part is results with the name of their file.
type Part struct {
	File string
	*Results
}

// Merge joins all the shards of one command into what it would have given
// unsharded. A single part that is no shard is returned as it is.
func Merge(parts []Part) (*Results, error) {
	first := parts[0]
	if len(parts) == 1 && first.Shard == nil {
		return first.Results, nil
	}
	files := map[int]string{}
	for _, part := range parts {
		if part.Shard == nil || !part.Shard.valid() {
			return nil, fmt.Errorf("%s is not a shard: only the parts of one command, made with --shard, can be merged", part.File)
		}
		if part.Interrupted {
			return nil, fmt.Errorf("%s was interrupted: run shard %s again", part.File, part.Shard)
		}
		if what := part.differenceFrom(first.Results); what != "" {
			return nil, fmt.Errorf("%s and %s are not shards of the same command: they differ in %s", first.File, part.File, what)
		}
		if other, repeated := files[part.Shard.Index]; repeated {
			return nil, fmt.Errorf("shard %s is given twice, as %s and %s", part.Shard, other, part.File)
		}
		files[part.Shard.Index] = part.File
	}
	var missing []string
	for index := 1; index <= first.Shard.Count; index++ {
		if _, ok := files[index]; !ok {
			missing = append(missing, (&Shard{index, first.Shard.Count}).String())
		}
	}
	if len(missing) > 0 {
		return nil, errors.New("missing shards: " + words.Clip(words.List("and", missing...), 200))
	}
	merged := *first.Results
	merged.Shard, merged.Cells = nil, slices.Clone(first.Cells)
	for _, part := range parts[1:] {
		for i := range merged.Cells {
			merged.Cells[i].Add(&part.Cells[i])
		}
	}
	return &merged, merged.validate()
}

func (r *Results) differenceFrom(other *Results) string {
	sameCell := func(a, b Cell) bool {
		return a.Label() == b.Label() && a.Engine == b.Engine && (a.Search == nil) == (b.Search == nil)
	}
	switch {
	case r.Shard.Count != other.Shard.Count:
		return "the number of shards"
	case r.Command != other.Command:
		return "the command"
	case !maps.Equal(r.Versions, other.Versions):
		return "the versions of lockbench, Go or a library"
	case r.Seed != other.Seed || r.Runs != other.Runs:
		return "the seed or the number of runs"
	case !slices.Equal(r.Strategies, other.Strategies):
		return "the strategies"
	case !slices.Equal(r.Scenarios, other.Scenarios):
		return "the scenarios or their settings"
	case !slices.EqualFunc(r.Cells, other.Cells, sameCell):
		return "the engine or the varied parameters"
	}
	return ""
}
