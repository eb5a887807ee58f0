package simredis

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 40, "how many seeds the random comparisons with a real server try")

// referenceOnly matches the steps that Redis 7.0 does not answer as the reference does.
var referenceOnly = regexp.MustCompile(strings.Join([]string{
	`DELEX|IFEQ|IFNE|NO-TOUCH|SETINFO`, // It lacks these.
	`EVAL.* B(L|R|Z)(POP|MOVE)`,        // A script may not call a blocking command.
	`Z(ADD|INCRBY).* (0\.1|1e17|1e21|1e-7|-0) |redis\.p?call\(('(echo|set|hset|zadd|incrby)')|double =`, // It writes numbers with 17 digits.
	`^1> CLIENT TRACKING`,        // It tracks the keys that a script declares, not those that it reads.
	`WAIT 0 9223372036854775807`, // It lets the deadline overflow.
	`PUBLISH \w+ own`,            // A client's own message comes before the reply.
	`SET .*XAT 1\b`,              // It stores a key whose deadline has passed.
	`redis\.log`,                 // It words an error otherwise.
	`error\(\{\}\)`,              // It crashes.
}, "|"))

// draw makes the steps of one case. A semicolon between spaces separates steps.
func draw(t *testing.T, file string, seed, count int) (steps []step) {
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	g, random := parseGrammar(string(text)), rand.New(rand.NewPCG(uint64(seed), 0))
	for _, start := range slices.Concat([]string{"<setup>"}, slices.Repeat([]string{"<step>"}, count)) {
		steps = append(steps, parseSteps(strings.ReplaceAll(g.expand(random, start, 0), " ; ", "\n"))...)
	}
	return steps
}

// supported leaves out each step that would end a run as unknown, and returns the names
// of the commands that got an answer other than an error.
func supported(steps []step) (kept []step, answered map[string]bool) {
	node := NewNode(new(manualClock))
	for kept = steps; ; node.Reset(new(manualClock)) {
		sessions := map[int]*Session{}
		answered = map[string]bool{}
		lacking := slices.IndexFunc(kept, func(s step) bool {
			if sessions[s.client] == nil || sessions[s.client].Ended() {
				sessions[s.client] = node.Open(func([]byte) {})
			}
			args := strings.Split(strings.ReplaceAll(strings.Join(s.args, "\x00"), "@client", ""), "\x00")
			if reply := sessions[s.client].Do(nil, args); node.Unsupported == "" && len(reply) > 0 && reply[0] != '-' && string(reply) != "+QUEUED\r\n" {
				answered[strings.ToUpper(fullName(args))] = true
			}
			return node.Unsupported != ""
		})
		if lacking < 0 {
			return kept, answered
		}
		kept = slices.Delete(kept, lacking, lacking+1)
	}
}

// compareRandom returns the commands that were compared.
func compareRandom(t *testing.T, file string, count int) map[string]bool {
	server, compared := startReal(t), map[string]bool{}
	var drawn, kept int
	for seed := range *seeds {
		steps := draw(t, file, seed, count)
		if !server.reference {
			steps = slices.DeleteFunc(steps, func(s step) bool {
				return referenceOnly.MatchString(strconv.Itoa(s.client+1) + "> " + strings.Join(s.args, " "))
			})
		}
		drawn += len(steps)
		steps, answered := supported(steps)
		kept += len(steps)
		maps.Copy(compared, answered)
		t.Run(strconv.Itoa(seed), func(t *testing.T) { compare(t, server, steps) })
	}
	t.Logf("compared %d of %d steps", kept, drawn)
	if kept < drawn*85/100 {
		t.Error("the simulator lacks too many of them")
	}
	if !server.reference {
		return nil
	}
	return compared
}

func TestRandomCommandsGetTheSameReplies(t *testing.T) {
	compared := compareRandom(t, "commands.grammar", 200)
	written, err := os.ReadFile("testdata/commands.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for name, cmd := range commands {
		inWrittenCase := regexp.MustCompile(`(?m)^(\d> )?` + strings.Replace(name, "|", " ", 1) + `\b`).Match(written)
		// Redis has no DELIFEQ, and TIME is compared from inside a script.
		if compared != nil && cmd.run != nil && !compared[name] && !inWrittenCase && name != "DELIFEQ" && name != "TIME" {
			t.Errorf("%s is in the table, but nothing compares it with a real server", name)
		}
	}
}

func TestRandomScriptsGetTheSameReplies(t *testing.T) { compareRandom(t, "scripts.grammar", 60) }
