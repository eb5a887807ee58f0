package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/outdir"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

func (d *Document) search(r *results.Results) {
	d.Headline, d.Evidence = searchHeadline(r), strings.TrimSuffix(fmt.Sprintf("Verdicts of a search from seed %d,%s", r.Seed, digest.Clock(&r.Cells[0])), ",")
	for i := range r.Cells {
		c := &r.Cells[i]
		if c.Search == nil {
			d.Body = append(d.Body, told(c, c.Label()))
			continue
		}
		finds := c.Finds()
		for number := range finds {
			d.counterexample(&finds[number], number+1, len(finds))
		}
		if len(finds) == 0 || c.Search.Coverage != nil {
			d.coverage(c, r)
			d.stalls(c)
		}
		d.dismissed(c)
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

// counterexample tells one of a search's finds, and has its scenario saved.
func (d *Document) counterexample(c *results.Cell, number, count int) {
	found, account := c.Search.Found, NewAccount(c)
	size := fmt.Sprintf("%s, %s and %s", words.Count(found.Faults, "fault"), words.Count(found.Workers, "worker"), words.Count(found.Requests, "request"))
	opening := section("", say("%s has no verdict: run %s of the search, with %s, gave no answer.", c.Strategy, words.Number(c.Runs), size))
	if broken := c.With(checker.Broken); len(broken) > 0 {
		opening = section("",
			say("%s BREAKS %s. Run %s of the search found it, and it takes only %s.", c.Strategy, words.List("and", broken...), words.Number(c.Runs), size),
			Paragraph{"Its duty", c.Search.Duties + "."})
	}
	suffix := ""
	if count > 1 {
		opening.Title = fmt.Sprintf("Bug %d of %d in %s", number, count, c.Strategy)
	}
	if number > 1 {
		suffix = "_" + strconv.Itoa(number)
		opening.Blocks = opening.Blocks[:1] // The duty has been stated.
	}
	if again := found.Confirmed; again != nil {
		opening.Blocks = slices.Insert(opening.Blocks, 1, Block(say("It came back in %d of %s on real processes.", again.CameBack, words.Count(again.Tries, "run"))))
	}
	if c.Simulated {
		account.Title = "The run, in simulated time"
	}
	scenario := Counterexample{outdir.SafeName(c.Strategy) + suffix, c.Strategy, found.YAML}
	// The page's account has the command.
	d.Body = append(d.Body, opening, section("", account), only(Terminal|Markdown, say("Replay it:"), Command(account.Replay)), only(Page, scenario))
	d.Counterexamples, d.Timelines = append(d.Counterexamples, scenario), append(d.Timelines, Timeline{c, suffix})
}

// coverage says what a search tried.
func (d *Document) coverage(c *results.Cell, r *results.Results) {
	runs := words.Count(searched(c), "run") + digest.Clock(c) + ","
	if c.Simulated {
		runs = words.Count(searched(c), "simulated run")
	}
	runs += fmt.Sprintf(" from seed %d", r.Seed)
	if r.Shard != nil {
		runs += ", as shard " + r.Shard.String()
	}
	opening := say("%s held: no duty was broken in %s.", c.Strategy, runs)
	var facts Facts
	if c.Search.Found != nil {
		opening = say("The search of %s made %s.", c.Strategy, runs)
	} else {
		if c.Verdict() != checker.Held {
			opening = say("%s has no verdict after %s.", c.Strategy, runs)
		}
		facts = Facts{{"Its duty", c.Search.Duties}}
		for _, property := range checker.Properties {
			if p := c.Properties.Of(property); !p.Decided() {
				facts = append(facts, Paragraph{"Not checked", string(property) + ": " + p.Reason})
			}
		}
	}
	if covered := c.Search.Coverage; covered != nil {
		facts = append(facts,
			Paragraph{"No fault", tried(covered.None, "workloads")},
			Paragraph{"One fault", singles(c)},
			Paragraph{"Two faults", pairs(covered, r.Shard == nil)},
			Paragraph{"2 to 5", words.Count(covered.Mixes, "run") + " at random"})
		if covered.Stalled > 0 {
			facts = append(facts, Paragraph{"Left out", words.Count(covered.Stalled, "run") + " that the machine disturbed in every try; a quieter machine would make them"})
		}
	}
	if took := c.Search.Elapsed; took > 0 {
		facts = append(facts, Paragraph{"Speed", fmt.Sprintf("%s runs a second, for %s", digest.Figure(float64(searched(c))/took.Seconds()), words.Duration(took))})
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

// searched is the number of runs in a search.
func searched(c *results.Cell) int {
	if n := c.Search.Coverage; n != nil {
		return n.None.Runs + n.One.Runs + n.Two.Runs + n.Mixes
	}
	return c.Runs
}

// singles says how many single faults were tried, and on how many workloads that was all of them.
func singles(c *results.Cell) string {
	n, workloads := c.Search.Coverage, len(c.Search.Workloads)
	text := tried(n.One, "placements") + ", at " + c.Search.Places
	if !c.Simulated || 0 < n.WholeWorkloads && n.WholeWorkloads < workloads {
		text += fmt.Sprintf("; every single fault was tried on %d of %s", n.WholeWorkloads, words.Count(workloads, "workload"))
	}
	return text
}

// dismissed tells of the finds that a search in real time could not confirm.
func (d *Document) dismissed(c *results.Cell) {
	if n := c.Search.Dismissed; n > 0 {
		d.Body = append(d.Body, section("", Paragraph{"Dismissed", fmt.Sprintf(
			"%s in %s never came back on real processes. Only a find that does counts as a violation.", words.Count(n, "find"), c.Strategy)}))
	}
}

// pairs says how many pairs of faults were tried, how many were merged, and which budget would cover the rest.
func pairs(n *results.Coverage, whole bool) string {
	if n.One.Runs+n.Stalled < n.One.Possible && n.Two.Runs == 0 {
		return "none: the budget ended first"
	}
	text := tried(n.Two, "pairs")
	if n.MergedStates > 0 {
		text += fmt.Sprintf(", after merging %s that another run had reached already", words.Count(n.MergedStates, "state"))
	}
	if n.Two.Runs+n.Stalled < n.Two.Possible && n.One.Runs+n.Stalled >= n.One.Possible && whole {
		text += fmt.Sprintf("; --budget %d covers them all", n.None.Possible+n.One.Possible+n.Two.Possible)
	}
	return text
}

// stalls tells what each kind of fault can cost a lock that does its duties.
func (d *Document) stalls(c *results.Cell) {
	stalls := c.Search.Stalls
	if len(stalls) == 0 {
		return
	}
	worst, rows := stalls[0], [][]string{{"fault", "extra wait", "when"}}
	for _, s := range stalls {
		rows = append(rows, []string{s.Fault, words.Duration(s.Extra), s.Story})
	}
	d.Body = append(d.Body, section("The worst stall of "+c.Strategy,
		say("Buyers waited %s longer after one fault: %s. That is with a TTL of %s and a timeout of %s, and leaves out the fault's own length.",
			words.Duration(worst.Extra), worst.Story, words.Duration(worst.TTL), words.Duration(worst.Timeout)),
		Command(worst.Replay), Table{rows, 1}))
}

func tried(t results.Tried, what string) string {
	if t.Runs == t.Possible && t.Runs > 0 {
		return "all " + words.Number(t.Runs) + " " + what
	}
	return words.Number(t.Runs) + " of " + words.Number(t.Possible) + " " + what
}
