package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockbench/lockbench/internal/run/live"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

const (
	// passwordVariable keeps a password off the command line, and lets a printed command run as it is.
	passwordVariable = "LOCKBENCH_REDIS_PASSWORD"
	maxTimeScale     = 100
	maxParallel      = 64
)

// liveFlags set up the live engine. They are checked only after parsing, because
// the parser's errors would quote a password.
type liveFlags struct {
	program, postgres string
	urls, execs       []string
	timeScale         float64
	parallel          int
}

// register adds the flags that name servers and adapters.
func (l *liveFlags) register(cmd *cobra.Command) {
	l.timeScale = 1
	flags := cmd.Flags()
	flags.StringVar(&l.program, "redis-server", "", "the Redis or Valkey `program` to start (default: the one on PATH)")
	flags.StringArrayVar(&l.urls, "redis", nil, "the `URL` of a server, Sentinel or Cluster of your own; repeat it for the store and then each lock node")
	flags.StringVar(&l.postgres, "postgres", "", "the `URL` of a PostgreSQL database of your own, to keep the stock in")
	flags.StringArrayVar(&l.execs, "exec", nil, "a lock in another language, as `NAME=COMMAND`; may repeat")
}

// registerPace adds the flags that trade time against the machine's noise.
func (l *liveFlags) registerPace(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&l.timeScale, "time-scale", 1, "on live, multiply every duration by this `factor`, such as 0.1")
	cmd.Flags().IntVar(&l.parallel, "parallel", 0, "on live, the `number` of runs at once (default: three for each core, up to 16)")
}

// options checks the flags, and that the scenarios can be run with them.
func (l *liveFlags) options(registry strategies.Registry, scenarios ...workload.Scenario) (o live.Options, err error) {
	o = live.Options{Registry: registry, Program: l.program, Postgres: l.postgres, TimeScale: l.timeScale, Slots: cmp.Or(l.parallel, live.Slots(scenarios...))}
	switch {
	case !(l.timeScale > 0 && l.timeScale <= maxTimeScale):
		return o, fmt.Errorf("--time-scale must be above 0 and at most %d, not %v", maxTimeScale, l.timeScale)
	case l.parallel < 0 || l.parallel > maxParallel:
		return o, fmt.Errorf("--parallel must be from 1 to %d, not %d", maxParallel, l.parallel)
	case l.program != "" && len(l.urls) > 0:
		return o, errors.New("--redis-server starts servers and --redis uses yours: choose one")
	case l.program != "":
		if _, err := node.FindProgram(l.program); err != nil {
			return o, fmt.Errorf("--redis-server: %w", err)
		}
	}
	if o.URLs, err = l.checkedURLs(); err != nil {
		return o, err
	}
	if l.postgres != "" {
		if _, err := postgres.ParseURL(l.postgres); err != nil {
			return o, fmt.Errorf("--postgres: %w", err)
		}
	}
	for i := range scenarios {
		if err := o.Check(&scenarios[i]); err != nil {
			return o, err
		}
	}
	o.Adapters, err = parseAdapters(l.execs)
	return o, err
}

func (l *liveFlags) checkedURLs() (urls []string, err error) {
	var seen []string
	for i, url := range l.urls {
		options, err := node.ParseURL(url)
		if err != nil {
			return nil, fmt.Errorf("--redis number %d: %w", i+1, err)
		}
		database := options.Addr + "/" + strconv.Itoa(options.DB) + "?" + node.MasterOf(url)
		if twin := slices.Index(seen, database); twin >= 0 {
			return nil, fmt.Errorf("--redis numbers %d and %d are the same server: name each once", twin+1, i+1)
		}
		url, ok := node.WithPassword(url, os.Getenv(passwordVariable))
		if !ok {
			return nil, fmt.Errorf("--redis number %d has no password: write user:password@ or :password@, or set %s", i+1, passwordVariable)
		}
		seen, urls = append(seen, database), append(urls, url)
	}
	return urls, nil
}

func parseAdapters(execs []string) ([]live.Adapter, error) {
	adapters := make([]live.Adapter, len(execs))
	for i, text := range execs {
		name, command, _ := strings.Cut(text, "=")
		if name == "" || strings.ContainsAny(name, " \t:") || strings.TrimSpace(command) == "" {
			return nil, fmt.Errorf("--exec number %d: want NAME=COMMAND, such as \"mine=python3 lock.py\"", i+1)
		}
		adapters[i] = live.Adapter{Name: name, Command: command}
	}
	return adapters, nil
}

// replayer words commands that carry the flags, which options has accepted, but no password.
func (l *liveFlags) replayer() suite.Replayer {
	flags := []string{"--engine", "live"}
	if l.timeScale != 1 {
		flags = append(flags, "--time-scale", strconv.FormatFloat(l.timeScale, 'g', -1, 64))
	}
	if l.program != "" {
		flags = append(flags, "--redis-server", l.program)
	}
	for _, url := range l.urls {
		flags = append(flags, "--redis", node.WithoutPassword(url))
	}
	if l.postgres != "" {
		flags = append(flags, "--postgres", node.WithoutPassword(l.postgres))
	}
	urls, _ := l.checkedURLs()
	program, censor := programName(), node.Censor(append(urls, l.postgres))
	return func(strategy string, v *suite.Variant, seed int64) string {
		flags := flags
		for _, text := range l.execs {
			if command, ok := strings.CutPrefix(text, strategy+"="); ok {
				flags = append(slices.Clip(flags), "--exec", strategy+"="+censor.Replace(command))
			}
		}
		return suite.CommandLine(program, flags...)(strategy, v, seed)
	}
}
