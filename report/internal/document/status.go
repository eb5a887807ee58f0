package document

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// status says how a CI job would end, as the exit code does.
func status(r *results.Results) []Section {
	var sections []Section
	failures, doubts := r.Failures(), r.Doubts()
	if r.Gate != nil && len(r.Gate.Failures) > 0 {
		sections = append(sections, Section{Tone: Failed, Title: "FAILED against " + demands(r.Gate), Blocks: []Block{Failures(r.Gate.Failures)}})
	} else if len(failures) > 0 {
		// A terminal has just told each violation in full, and the page is about to.
		title := "FAILED: " + words.Count(len(failures), "violation")
		sections = append(sections,
			Section{Tone: Failed, Title: title, Blocks: []Block{Failures(failures)}, Only: Markdown},
			Section{Tone: Failed, Title: title, Blocks: []Block{brokenProperties(r)}, Only: Page})
	}
	for _, doubt := range doubts {
		sections = append(sections, Section{Tone: NoAnswer, Blocks: []Block{Paragraph{"No answer", doubt + "."}}})
	}
	if r.Gate == nil {
		return sections
	}
	if len(failures)+len(doubts) == 0 {
		passed := "nothing went against " + demands(r.Gate)
		if r.Shard != nil {
			passed += ", in the runs of shard " + r.Shard.String()
		}
		sections = append(sections, Section{Tone: Passed, Blocks: []Block{Paragraph{"Passed", passed + "."}}})
	}
	return append(sections, section("", gaps(r)...))
}

// brokenProperties names what each cell broke, and leaves out how.
func brokenProperties(r *results.Results) (list List) {
	for _, c := range digest.Cells(r) {
		if broken := c.With(checker.Broken); len(broken) > 0 {
			list = append(list, Item{Subject: c.Strategy, Text: "broke " + words.List("and", broken...) + "."})
		}
	}
	return list
}

// Failures lists failures. A command that several in a row share comes after the last.
func Failures(failures []results.Failure) List {
	list := make(List, len(failures))
	for i, failure := range failures {
		list[i] = Item{failure.Cell + ":", failure.Problem, failure.Replay}
		if i > 0 && list[i-1].Command == failure.Replay {
			list[i-1].Command = ""
		}
	}
	return list
}

func demands(g *results.Gate) string {
	var asked []string
	if len(g.Required) > 0 {
		asked = append(asked, "the requirement of "+words.List("and", g.Required...))
	}
	if g.Compared {
		asked = append(asked, "the baseline")
	}
	return words.List("and", asked...)
}

// gaps says what a gate did not look at.
func gaps(r *results.Results) (blocks []Block) {
	cells := digest.Cells(r)
	for _, property := range r.Gate.Required {
		var unchecked []string
		for _, c := range cells {
			if c.Properties.Of(property).Verdict == checker.NotApplicable {
				unchecked = append(unchecked, c.Label())
			}
		}
		if len(unchecked) > 0 {
			blocks = append(blocks, Paragraph{"Not checked", fmt.Sprintf("%s is n/a in %d of %s: %s.",
				property, len(unchecked), words.Count(len(cells), "cell"), several(unchecked))})
		}
	}
	if missing := r.Gate.CellsNotCompared; len(missing) > 0 {
		blocks = append(blocks, Paragraph{"Not compared", fmt.Sprintf("these results lack %s of the baseline: %s.", words.Count(len(missing), "cell"), several(missing))})
	}
	if missing := r.Gate.PropertiesNotCompared; len(missing) > 0 {
		blocks = append(blocks, Paragraph{"Not compared", "the baseline has no verdicts on " + words.List("or", missing...) +
			", and its longest stalls and waits are those of other runs. Remake it."})
	}
	return blocks
}

// several lists labels, and counts those beyond the first few.
func several(labels []string) string {
	if more := len(labels) - maxExplained; more > 0 {
		labels = append(slices.Clone(labels[:maxExplained]), words.Number(more)+" more")
	}
	return words.List("and", labels...)
}
