package simredis

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// grammar holds the alternatives for each name. In an alternative, <name> stands for
// one of that name's alternatives, and <hours> for a number that is unlikely to repeat.
type grammar map[string][]string

// parseGrammar reads rules of the form "name := one | another", which may go on
// in lines that start with a bar.
func parseGrammar(text string) grammar {
	g, name := grammar{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if next, rest, starts := strings.Cut(line, " := "); starts {
			name, line = next, "| "+rest
		}
		if rest, continues := strings.CutPrefix(line, "| "); continues {
			g[name] = append(g[name], strings.Split(rest, " | ")...)
		}
	}
	return g
}

var reference = regexp.MustCompile(`<([a-z]+)(\??)>`)

// maxNesting is the depth from which a name's first alternative is taken, which must end the nesting.
const maxNesting = 6

// expand draws a text. <name?> is left out half of the time.
func (g grammar) expand(random *rand.Rand, text string, depth int) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		switch choices := g[parts[1]]; {
		case parts[2] != "" && random.IntN(2) == 0:
			return ""
		case parts[1] == "hours":
			return strconv.Itoa((1 + random.IntN(1e6)) * 3600_000)
		case depth >= maxNesting && strings.Contains(strings.Join(choices, ""), "<"):
			return g.expand(random, choices[0], depth+1)
		default:
			return g.expand(random, choices[random.IntN(len(choices))], depth+1)
		}
	})
}
