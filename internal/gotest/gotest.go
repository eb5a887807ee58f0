// Package gotest finds the way back to one call of lockbench.Test: for the
// engines' processes, and for a person who replays a failure.
package gotest

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/workload"
)

// ReplayVariable names the environment variable that turns a test into the replay of one run.
const ReplayVariable = "LOCKBENCH_REPLAY"

// Call is the n-th call that one test makes.
type Call struct {
	test   string
	number int
}

var (
	mu    sync.Mutex
	calls = map[*testing.T]int{}
)

// Identify counts a call by t.
func Identify(t *testing.T) Call {
	mu.Lock()
	defer mu.Unlock()
	calls[t]++
	return Call{t.Name(), calls[t]}
}

// childVariable marks a process that an engine started for a call, and names the call.
const childVariable = "LOCKBENCH_TEST_CALL"

func (c Call) name() string { return c.test + "#" + strconv.Itoa(c.number) }

// ChildEnv is what to add to the environment of a process that is to serve the call.
func (c Call) ChildEnv() []string { return []string{childVariable + "=" + c.name()} }

// IsChild reports whether this process was started to serve some call.
func (Call) IsChild() bool { return os.Getenv(childVariable) != "" }

// IsThisChild reports whether it was started to serve this one.
func (c Call) IsThisChild() bool { return os.Getenv(childVariable) == c.name() }

func (c Call) pattern() string {
	levels := strings.Split(c.test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// ChildArgs runs the test binary as far as the call. It keeps the flags that
// could decide the way there, and drops those that write files or set limits.
func (c Call) ChildArgs() []string {
	args := []string{"-test.run=" + c.pattern()}
	for _, arg := range os.Args[1:] {
		if !strings.HasPrefix(strings.TrimLeft(arg, "-"), "test.") || strings.HasPrefix(arg, "-test.short") {
			args = append(args, arg)
		}
	}
	return args
}

// Replay is a suite.Replayer. The variable holds the call's number, the seed,
// the scenario and its settings, separated by semicolons.
func (c Call) Replay(_ string, v *suite.Variant, seed int64) string {
	fields := []string{strconv.Itoa(c.number), strconv.FormatInt(seed, 10), v.Source}
	for _, setting := range v.Settings {
		fields = append(fields, setting.String())
	}
	return ReplayVariable + "=" + shellescape.Quote(strings.Join(fields, "; ")) + " go test -count=1 -run " + shellescape.Quote(c.pattern()) + " ."
}

// ParseReplay reads what Replay put in the variable. meant is false when it is
// for another call of the same test.
func (c Call) ParseReplay(text string) (v suite.Variant, seed int64, meant bool, err error) {
	fields := strings.Split(text, "; ")
	if len(fields) < 3 {
		return v, 0, false, errors.New(`want "CALL; SEED; SCENARIO", as a failed test printed it`)
	}
	number, numberErr := strconv.Atoi(fields[0])
	seed, seedErr := strconv.ParseInt(fields[1], 10, 64)
	if err := errors.Join(numberErr, seedErr); err != nil {
		return v, 0, false, err
	}
	settings, err := workload.ParseSettings(fields[3:])
	if err != nil {
		return v, 0, false, err
	}
	variants, err := suite.LoadVariants(fields[2:3], settings)
	if err != nil {
		return v, 0, false, err
	}
	return variants[0], seed, number == c.number, nil
}
