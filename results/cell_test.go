package results_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/results"
)

// runOf makes the run that a letter stands for: held, n/a, unknown, untested (t),
// or broken in exclusion alone (E) or in stock too (S).
func runOf(letter byte, seed int64) *results.Cell {
	report := checker.Uniform(checker.Held, "")
	for _, property := range checker.Properties {
		switch {
		case letter == 'n':
			report.Findings[property] = checker.Finding{Verdict: checker.NotApplicable}
		case letter == 'u' || letter == 't':
			report.Findings[property] = checker.Finding{Verdict: checker.Unknown, Untested: letter == 't'}
		case letter != 'h' && property == checker.Exclusion, letter == 'S' && property == checker.Stock:
			report.Findings[property] = checker.Finding{Verdict: checker.Broken}
		}
	}
	report.Counts.Oversold = seed
	c := results.FromRun(report, seed)
	if len(report.Broken()) > 0 {
		c.Story = &results.Story{Seed: seed}
	}
	return &c
}

// inShards deals the runs out at random, saves and reads each shard, and merges them.
func inShards(t *testing.T, runs string, random *rand.Rand) *results.Cell {
	t.Helper()
	parts := make([]results.Part, 1+random.IntN(4))
	for i, index := range random.Perm(len(parts)) {
		parts[i].Results = results.New("run")
		parts[i].Shard, parts[i].Cells = &results.Shard{Index: index + 1, Count: len(parts)}, make([]results.Cell, 1)
	}
	for _, seed := range random.Perm(len(runs)) {
		parts[random.IntN(len(parts))].Cells[0].Add(runOf(runs[seed], int64(seed)))
	}
	for i := range parts {
		var file bytes.Buffer
		err := parts[i].Write(&file)
		if err == nil {
			parts[i].Results, err = results.Decode(&file)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	merged, err := results.Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	return &merged.Cells[0]
}

func TestACellIsTheSameInAnyOrderOfRunsAndShards(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for runs, want := range map[string]results.Property{
		"tthth": {Verdict: checker.Held, Seed: 2, UndecidedRuns: 3},
		"nhn":   {Verdict: checker.Held, Seed: 1, UndecidedRuns: 2},
		"ntt":   {Verdict: checker.Unknown, Untested: true, Seed: 1, UndecidedRuns: 3},
		"thuh":  {Verdict: checker.Unknown, Seed: 2, UndecidedRuns: 2},
		"nn":    {Verdict: checker.NotApplicable, UndecidedRuns: 2},
		"huSnS": {Verdict: checker.Broken, Seed: 2, BrokenRuns: 2, UndecidedRuns: 2},
		"tEESS": {Verdict: checker.Broken, Seed: 3, BrokenRuns: 2, UndecidedRuns: 1},
	} {
		for range 40 {
			c := inShards(t, runs, random)
			if diff := cmp.Diff(&want, c.Properties.Of(checker.Stock)); diff != "" || c.Runs != len(runs) || c.Oversold != int64(len(runs)-1) {
				t.Fatalf("%s gave %d runs, at worst %d oversold, and the stock (-want +got):\n%s", runs, c.Runs, c.Oversold, diff)
			}
			if want.Verdict == checker.Broken && c.Story.Seed != want.Seed {
				t.Fatalf("%s: the story is of seed %d, and the worst verdict of seed %d", runs, c.Story.Seed, want.Seed)
			}
		}
	}
}

func TestAnExcusedViolationIsNotToldAsHeld(t *testing.T) {
	report := checker.Uniform(checker.Held, "")
	report.Findings[checker.Stock] = checker.Finding{Verdict: checker.Held, Excused: true}
	if c := results.FromRun(report, 1); c.Properties.Of(checker.Stock).Verdict != checker.NotApplicable || c.Verdict() != checker.Held {
		t.Errorf("stock is %+v in a cell that is %s, want n/a in one that held", c.Properties.Of(checker.Stock), c.Verdict())
	}
}

func TestARateIsOfTheRunsWithAVerdict(t *testing.T) {
	if rate := inShards(t, "ttSh", rand.New(rand.NewPCG(1, 2))).StockBrokenRate(); rate.Share != 0.5 {
		t.Errorf("one broken run of two tested ones gave %+v", rate)
	}
}

func TestResultsWithoutAWholeAnswerHaveDoubts(t *testing.T) {
	for _, test := range []struct {
		command, cells string
		interrupted    bool
		want           string
	}{
		{command: "run", cells: "hnS"},
		{command: "run", cells: "h", interrupted: true, want: "interrupted"},
		{command: "run", cells: "ht", want: "every property is unknown"},
		{command: "run", cells: "uhu", want: "2 cells lack a verdict"},
		{command: "check", cells: "h"},
		{command: "check", cells: "n", want: "nothing was checked"},
		{command: "search", cells: "hn", want: "nothing was checked"},
	} {
		r := &results.Results{Command: test.command, Interrupted: test.interrupted}
		for _, letter := range []byte(test.cells) {
			r.Cells = append(r.Cells, *runOf(letter, 1))
		}
		doubts := r.Doubts()
		if (len(doubts) == 0) != (test.want == "") || slices.ContainsFunc(doubts, func(d string) bool { return !strings.Contains(d, test.want) }) {
			t.Errorf("%+v: the doubts are %q", test, doubts)
		}
	}
}
