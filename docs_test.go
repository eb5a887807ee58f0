// The manual's commands run in programs of their own, where the race detector would see nothing.

//go:build !race

package lockbench_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/manual"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/strategies"
)

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// An anchor is a heading in lower case, with hyphens for its spaces and no punctuation.
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for path, text := range manual.Pages(t, ".") {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if match[2] != "" && !hasAnchor(target, match[2]) {
				t.Errorf("%s: %s has no heading for #%s", path, target, match[2])
			}
		}
	}
}

func hasAnchor(path, anchor string) bool {
	text, _ := os.ReadFile(path)
	for _, match := range heading.FindAllStringSubmatch(string(text), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

// The commands that need an adapter run in the tests of libraries/.
func TestCommandsInTheDocsRun(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("it builds the program and needs a POSIX shell")
	}
	t.Parallel()
	// This is lockbench with one more strategy, so it serves the example's commands as well.
	program := testenv.Build(t, "examples/mylock/cmd/lockbench")
	path := "PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH")
	goRun := regexp.MustCompile(`go run \S+`)
	var pages sync.WaitGroup
	defer pages.Wait()
	atOnce := make(chan struct{}, 4)
	for name, text := range manual.Pages(t, ".") {
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "examples", "scenarios"), os.DirFS("examples/scenarios")); err != nil {
			t.Fatal(err)
		}
		atOnce <- struct{}{}
		pages.Go(func() {
			defer func() { <-atOnce }()
			for _, command := range manual.Commands(text) {
				if !command.NeedsAdapter() {
					t.Run(name, func(t *testing.T) {
						withServers(t, manual.Command(goRun.ReplaceAllString(string(command), "lockbench")).Shortened()).Run(t, dir, path)
					})
				}
			}
		})
	}
}

var serverURL = regexp.MustCompile(`(?:rediss?|postgres)://\S+`)

// withServers starts a server for each URL in a command, and returns the command with their URLs.
func withServers(t *testing.T, command manual.Command) manual.Command {
	if command.Live() {
		livetest.Program(t)
	}
	if command.Has("postgres") || command.Has("sql-") {
		livetest.NeedPostgres(t)
	}
	return manual.Command(serverURL.ReplaceAllStringFunc(string(command), func(url string) string {
		switch {
		case strings.HasPrefix(url, "postgres"):
			server, err := postgres.Start(t.Context(), 1)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(server.Close)
			return server.URL
		case strings.Contains(url, "tester@"): // The manual's password is three dots.
			return strings.Replace(livetest.Start(t, "--user", "tester", "on", ">...", "~*", "+@all").URL, "//", "//tester@", 1)
		case strings.Contains(url, ":263"):
			return seedOf(t, strategies.Sentinel)
		case strings.Contains(url, ":7000") || strings.Contains(url, ":6401"):
			return seedOf(t, strategies.Cluster)
		}
		return livetest.Start(t).URL
	}))
}

func seedOf(t *testing.T, topology strategies.Topology) string {
	supply, err := node.Own(t.Context(), livetest.Program(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(supply.Close)
	deployment, err := supply.Deployment(t.Context(), topology, node.Replication{Standing: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = deployment.Release(context.Background(), node.Keys{}) })
	return deployment.Seeds[0]
}
