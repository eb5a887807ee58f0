package document

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) search(r *results.Results) {
	d.Headline, d.Evidence = searchHeadline(r), fmt.Sprintf("Verdicts of a search from seed %d,%s", r.Seed, digest.Clock(&r.Cells[0]))
	for i := range r.Cells {
		switch c := &r.Cells[i]; {
		case c.Search == nil:
			d.Body = append(d.Body, told(c, c.Label()))
		case c.Search.Found != nil:
			d.counterexample(c)
		default:
			d.coverage(c, r)
		}
	}
}

func searchHeadline(r *results.Results) string {
	var broken, held, open []string
	for i := range r.Cells {
		switch c := &r.Cells[i]; c.Verdict() {
		case checker.Broken:
			broken = append(broken, c.Strategy)
		case checker.Held:
			held = append(held, c.Strategy)
		default:
			open = append(open, c.Strategy)
		}
	}
	var findings []string
	if len(broken) > 0 {
		findings = append(findings, "broke "+digest.Some(broken, "strategies"))
	} else if len(held) > 0 {
		findings = append(findings, "found no way to break "+digest.Some(held, "strategies"))
	}
	if len(open) > 0 {
		findings = append(findings, "has no verdict on "+digest.Some(open, "strategies"))
	}
	return "The search " + strings.Join(findings, ", and ")
}

// counterexample tells the run that a search ended with, and has its scenario saved.
func (d *Document) counterexample(c *results.Cell) {
	found, account := c.Search.Found, NewAccount(c)
	size := fmt.Sprintf("%s, %s and %s", words.Count(found.Faults, "fault"), words.Count(found.Workers, "worker"), words.Count(found.Requests, "request"))
	opening := section("", say("%s has no verdict: run %s of the search, with %s, gave no answer.", c.Strategy, words.Number(c.Runs), size))
	if broken := c.With(checker.Broken); len(broken) > 0 {
		opening = section("",
			say("%s BREAKS %s. Run %s of the search found it, and it takes only %s.", c.Strategy, words.List("and", broken...), words.Number(c.Runs), size),
			Paragraph{"Its duty", c.Search.Duties + "."})
	}
	if c.Simulated {
		account.Title = "The run, in simulated time"
	}
	// The page's account has the command.
	d.Body = append(d.Body, opening, section("", account), only(Terminal|Markdown, say("Replay it:"), Command(account.Replay)))
	d.Counterexamples = append(d.Counterexamples, Counterexample{outdir.SafeName(c.Strategy), c.Strategy, found.YAML})
}

// coverage says what a search tried without finding anything.
func (d *Document) coverage(c *results.Cell, r *results.Results) {
	runs := fmt.Sprintf("%s from seed %d", words.Count(c.Runs, "simulated run"), r.Seed)
	if r.Shard != nil {
		runs += ", as shard " + r.Shard.String()
	}
	opening := say("%s held: no duty was broken in %s.", c.Strategy, runs)
	if c.Verdict() != checker.Held {
		opening = say("%s has no verdict after %s.", c.Strategy, runs)
	}
	facts := Facts{{"Its duty", c.Search.Duties}}
	for _, property := range checker.Properties {
		if p := c.Properties.Of(property); !p.Decided() {
			facts = append(facts, Paragraph{"Not checked", string(property) + ": " + p.Reason})
		}
	}
	if covered := c.Search.Coverage; covered != nil {
		facts = append(facts,
			Paragraph{"No fault", tried(covered.None, "workloads")},
			Paragraph{"One fault", tried(covered.One, "placements") + ", at " + c.Search.Places},
			Paragraph{"Two faults", tried(covered.Two, "placements")},
			Paragraph{"2 to 5", words.Count(covered.Mixes, "run") + " at random"})
	}
	facts = append(facts, Paragraph{"Faults", strings.Join(c.Search.Faults, ", ")})
	label := "Workloads"
	for _, workload := range c.Search.Workloads {
		facts, label = append(facts, Paragraph{label, workload}), ""
	}
	blocks := []Block{opening, facts}
	for _, note := range c.Notes {
		blocks = append(blocks, Paragraph{"Note", note + "."})
	}
	d.Body = append(d.Body, section("", blocks...))
}

func tried(t results.Tried, what string) string {
	if t.Runs == t.Possible && t.Runs > 0 {
		return "all " + words.Number(t.Runs) + " " + what
	}
	return words.Number(t.Runs) + " of " + words.Number(t.Possible) + " " + what
}
