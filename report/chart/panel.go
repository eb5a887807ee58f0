package chart

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// A panel draws no more than this of a story, which is more than lockbench puts in one.
const (
	maxLanes = 8
	maxItems = 400
)

// panel is one cell's part of a timeline.
type panel struct {
	results.Timeline
	cell *results.Cell
	// crowded is the stretches in which two workers hold the lock.
	crowded []results.Span
	// letters gives the short name of each of lockbench's own workers that has a lane.
	letters map[string]string
}

func first[T any](items []T, most int) []T { return slices.Clone(items[:min(len(items), most)]) }

func newPanel(c *results.Cell) *panel {
	if c.Runs == 0 || c.Story == nil || len(c.Story.Timeline.Lanes) == 0 {
		return nil
	}
	p := &panel{Timeline: c.Story.Timeline, cell: c}
	p.Lanes, p.Owners, p.Stock, p.Marks = first(p.Lanes, maxLanes), first(p.Owners, maxItems), first(p.Stock, maxItems), first(p.Marks, maxItems)
	for i := range p.Lanes {
		p.Lanes[i].Spans, p.Lanes[i].Steps = first(p.Lanes[i].Spans, maxItems), first(p.Lanes[i].Steps, maxItems)
	}
	p.crowded, p.letters = crowded(p.Lanes), map[string]string{}
	for _, lane := range p.Lanes {
		// The workers of a saved history keep the names that its author knows them by.
		if c.Engine != "file" && numberedWorker.MatchString(lane.Worker) {
			p.letters[lane.Worker] = string(rune('A' + len(p.letters)))
		}
	}
	return p
}

func crowded(lanes []results.Lane) []results.Span {
	type change struct {
		at     time.Duration
		inside int
	}
	var changes []change
	for _, lane := range lanes {
		for _, span := range lane.Spans {
			if span.State == results.Holding && span.From < span.To {
				changes = append(changes, change{span.From, 1}, change{span.To, -1})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.inside-b.inside) })
	var spans []results.Span
	inside := 0
	for _, c := range changes {
		if inside += c.inside; inside == 2 && c.inside > 0 {
			spans = append(spans, results.Span{From: c.at})
		} else if inside == 1 && c.inside < 0 {
			spans[len(spans)-1].To = c.at
		}
	}
	return spans
}

// overlaps returns the parts of a lane's spans of one state in which two workers hold the lock.
func (p *panel) overlaps(lane results.Lane, state results.State) (parts []results.Span) {
	for _, span := range lane.Spans {
		for _, both := range p.crowded {
			if from, to := max(span.From, both.From), min(span.To, both.To); span.State == state && from < to {
				parts = append(parts, results.Span{From: from, To: to})
			}
		}
	}
	return parts
}

func (p *panel) has(state results.State) bool {
	return slices.ContainsFunc(p.Lanes, func(lane results.Lane) bool {
		return slices.ContainsFunc(lane.Spans, func(span results.Span) bool { return span.State == state })
	})
}

// unshown lists the stretches of a shared axis, in seconds, that this story leaves out.
func (p *panel) unshown(clock scale) [][2]float64 {
	stretches := [][2]float64{{clock.low, p.From.Seconds()}, {p.To.Seconds(), clock.high}}
	return slices.DeleteFunc(stretches, func(s [2]float64) bool { return p.Whole || s[1]-s[0] < (clock.high-clock.low)/25 })
}

// finding is the end of a title.
func (p *panel) finding() string {
	var breaches []string
	for _, property := range checker.Properties {
		if slices.ContainsFunc(p.Marks, func(m results.Mark) bool { return m.Broke == property }) {
			breaches = append(breaches, digest.Breach(property))
		}
	}
	if breaches == nil {
		return digest.Phrase(p.cell) + " " + digest.Tally(p.cell)
	}
	if amount := digest.Amount(p.cell); p.cell.JudgedRuns() == 1 && amount != "" {
		breaches = slices.DeleteFunc(breaches, func(breach string) bool { return breach == digest.Breach(checker.Stock) })
		breaches = append(breaches, "oversold ("+amount+")")
	} else if digest.Kept(p.cell) && p.cell.Properties.Of(checker.Progress).Verdict != checker.Broken {
		breaches = append(breaches, "yet the stock is right")
	}
	return strings.Join(breaches, ", ")
}

// The heights of a panel's other rows, as multiples of a lane's.
const (
	flagRows         = 0.9
	stockRows        = 1.8
	spaceBetweenRows = 0.3
	leastStackedRows = 5
)

func (p *panel) rows(stacked bool) float64 {
	rows := flagRows + float64(len(p.Lanes)) + spaceBetweenRows
	if len(p.Owners) > 0 {
		rows++
	}
	if len(p.Stock) > 0 {
		rows += stockRows
	}
	if stacked {
		return max(rows, leastStackedRows)
	}
	return rows
}

var (
	numberedWorker = regexp.MustCompile(`^s\d+\.w\d+$`)
	workerOrServer = regexp.MustCompile(`\bs\d+(\.\w+)?\b`)
)

// name is what a chart calls a worker.
func (p *panel) name(worker string) string {
	if worker == history.ProbeWorker {
		return "newcomer"
	}
	return cmp.Or(p.letters[worker], worker)
}

// lettered calls the workers in a text by their letters, and a server by its first worker's.
func (p *panel) lettered(text string) string {
	return workerOrServer.ReplaceAllStringFunc(text, func(who string) string {
		for _, lane := range p.Lanes {
			if letter := p.letters[lane.Worker]; letter != "" && history.ServerOf(lane.Worker) == who {
				return letter + "'s server"
			}
		}
		return p.name(who)
	})
}

// cast says who the letters are in the story's own words: "A is s2.w1 (worker 1 on server 2) and B is s1.w1."
func (p *panel) cast() string {
	var roles []string
	for _, lane := range p.Lanes {
		if letter := p.letters[lane.Worker]; letter != "" {
			role := letter + " is " + lane.Worker
			if server, worker, _ := strings.Cut(lane.Worker, ".w"); roles == nil {
				role += " (worker " + worker + " on server " + server[1:] + ")"
			}
			roles = append(roles, role)
		}
	}
	if roles == nil {
		return ""
	}
	return " " + words.List("and", roles...) + "."
}

// keyName names the row that shows who owns the key.
func (p *panel) keyName() string {
	if p.Node == "" {
		return "promised to"
	}
	return "key on " + p.Node
}

func (p *panel) rowNames() []string {
	names := []string{"stock", p.keyName()}
	for _, lane := range p.Lanes {
		names = append(names, p.name(lane.Worker))
	}
	return names
}

// ending says how a key went, unless its owner released it or it outlasted the story.
func ending(o results.Ownership) string {
	switch {
	case o.End == history.KeyExpire:
		return "expired"
	case o.End == history.KeyLost:
		return "lost"
	case o.End == history.KeyDelete && o.EndedBy != o.Worker && o.EndedBy != "":
		return "deleted by " + o.EndedBy
	}
	return ""
}
