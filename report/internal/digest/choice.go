package digest

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// Choice is advice for a reader in one position. Condition and Advice make a sentence or two.
type Choice struct{ Condition, Advice string }

// candidate is a strategy that may be recommended.
type candidate struct {
	Standing
	// broken counts its broken cells, and record says what broke in them.
	broken int
	record string
	trips  float64
}

// Choices recommends the best strategies of each design. It passes over a strategy
// that is flawed, that has an unknown verdict or that passed no scenario.
func (g *Grid) Choices() []Choice {
	var lockFree, fenced, plain []candidate
	for _, s := range g.Standings() {
		c, ok := g.candidate(s)
		switch kind := g.Kinds[s.Strategy]; {
		case !ok:
		case kind == checker.LockFree:
			lockFree = append(lockFree, c)
		case kind == checker.Fenced:
			fenced = append(fenced, c)
		default:
			plain = append(plain, c)
		}
	}
	var choices []Choice
	for _, design := range []struct {
		condition  string
		candidates []candidate
	}{{"If you can do without a Redis lock:", lockFree}, {"If your store can check a fencing token:", fenced}, {"If a lock is the only guard:", plain}} {
		if len(design.candidates) > 0 {
			choices = append(choices, Choice{design.condition, g.advise(design.candidates)})
		}
	}
	return choices
}

func (g *Grid) candidate(s Standing) (c candidate, ok bool) {
	c = candidate{Standing: s, trips: math.Inf(1)}
	if s.Flaw != "" || len(s.Passed) == 0 || len(s.Undecided) > 0 {
		return c, false
	}
	where := map[checker.Property][]string{}
	var untested []string
	for _, situation := range g.Situations {
		cell := g.At(s.Strategy, situation)
		switch property, worst := cell.Worst(); {
		case len(cell.With(checker.Unknown)) > 0:
			return c, false
		case worst.Verdict == checker.Broken:
			c.broken++
			where[property] = append(where[property], situation)
		case !Judged(cell):
			untested = append(untested, situation)
		}
	}
	where[checker.Progress] = s.Stuck // A cell that got the stock wrong may be stuck as well.
	var parts []string
	for _, property := range checker.ByImportance {
		if situations := where[property]; len(situations) > 0 {
			parts = append(parts, g.verb(s.Strategy, property, situations)+" under "+fewNames(situations))
		}
	}
	if len(untested) > 0 {
		parts = append(parts, "had nothing to check under "+Some(untested, "scenarios"))
	}
	c.record = strings.Join(parts, "; ")
	if plain := g.At(s.Strategy, g.Plain()); HasTrips(plain) {
		c.trips = plain.RoundTripsPerSale()
	}
	return c, true
}

// verb says what a strategy did where it broke a property.
func (g *Grid) verb(strategy string, property checker.Property, situations []string) string {
	for _, situation := range situations {
		if property != checker.Stock || Phrase(g.At(strategy, situation)) != oversold {
			return breaches[property].verb
		}
	}
	return oversold
}

// fewNames lists the first scenarios, and counts the rest.
func fewNames(names []string) string {
	const most = 6
	var short []string
	for _, name := range names[:min(most, len(names))] {
		short = append(short, Name(name))
	}
	if more := len(names) - most; more > 0 {
		short = append(short, words.Number(more)+" more")
	}
	return words.List("and", short...)
}

// advise names the candidates that broke least, from the cheapest, and says what they still break under.
func (g *Grid) advise(candidates []candidate) string {
	const mostNamed = 3
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(len(a.Lost)+len(a.Stuck)-len(b.Lost)-len(b.Stuck), a.broken-b.broken, len(b.Passed)-len(a.Passed), cmp.Compare(a.trips, b.trips))
	})
	best := candidates[0]
	var names []string
	for _, c := range candidates {
		if len(names) < mostNamed && c.record == best.record && c.broken == best.broken && len(c.Passed) == len(best.Passed) {
			names = append(names, Name(c.Strategy))
		}
	}
	if !best.Sound() {
		return "nothing here is safe to recommend. " + words.List("and", names...) + " did best, but " + best.record + "."
	}
	subject := "It"
	if len(names) > 1 {
		subject = "Each"
	}
	advice := "use " + words.List("or", names...) + ". "
	switch {
	case best.broken > 0:
		advice += subject + " kept the stock right, but " + best.record + "."
	case best.record != "":
		advice += subject + " broke nothing, but " + best.record + "."
	default:
		advice += subject + " broke nothing."
	}
	if kind := g.Kinds[best.Strategy]; kind == checker.Fixed || kind == checker.Renewing {
		advice += " A pause that outlasts the TTL would still oversell."
	}
	return advice
}

// Whole reports whether results hold every run that was asked for, as advice needs.
func Whole(r *results.Results) bool { return r.Shard == nil && !r.Interrupted }
