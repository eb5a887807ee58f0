package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
)

func TestAMissingToolIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := dispatch(t.Context(), []string{"java-redisson,pottery"})
	for _, want := range []string{"need java,", "need mvn,", "apt install maven", "need python3,"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
	if err != nil && strings.Contains(err.Error(), "npm") {
		t.Errorf("neither library needs npm: %v", err)
	}
}

func TestAMistakeInTheArgumentsIsNamed(t *testing.T) {
	for args, want := range map[string]string{
		"redis-pi": "redis-py", "redis-py serch": "search", "scoreboard potery": "pottery", "scoreboard --parts bnch": "bench",
	} {
		if err := dispatch(t.Context(), strings.Fields(args)); !errors.As(err, new(usageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a usage error that offers %s", args, err, want)
		}
	}
}

// The user stands in a folder of their own, with a space in its name.
func TestPathsAndReplayCommandsAreTheUsersAndNoProcessIsLeft(t *testing.T) {
	adapters(t, "redis-py", "redis-semaphore")
	libraries, err := os.Getwd()
	home := filepath.Join(t.TempDir(), "my project")
	scenario := "{ttl: 4s, servers: 2, workers: 1, stock: 2, faults: [{do: pause, step: after-read, for: 6s}]}"
	if err := errors.Join(err, os.Mkdir(home, 0o777), os.WriteFile(filepath.Join(home, "mine.yaml"), []byte(scenario), 0o666)); err != nil {
		t.Fatal(err)
	}
	shell := func(script string, args ...string) string {
		t.Helper()
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir = home
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	shell(`go run -C "$1" . redis-py build`, libraries)
	t.Parallel()
	printed := shell(`go run -C "$1" . redis-py,redis-semaphore --scenario mine.yaml --runs 1 --out out --redis-server "$2"`, libraries, livetest.Program(t))

	if _, err := os.Stat(filepath.Join(home, "out", "results.json")); err != nil {
		t.Error(err)
	}
	replay := regexp.MustCompile(`(?m)^  \S.* replay --strategy .*$`).FindString(printed)
	if replay == "" {
		t.Fatalf("a pause past the TTL breaks a lease, but no replay command was printed:\n%s", printed)
	}
	if story := shell(replay + " --out ''"); !strings.Contains(story, "exclusion is broken") {
		t.Errorf("%s told another story:\n%s", replay, story)
	}

	// A killed process takes a moment to go.
	for deadline := time.Now().Add(10 * time.Second); len(processesIn(home)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("processes are left: %q", processesIn(home))
		}
	}
}

// processesIn lists the command lines of the processes that work in a folder. It needs Linux's /proc.
func processesIn(dir string) (commands []string) {
	want, _ := os.Stat(dir)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if got, err := os.Stat(filepath.Join(process, "cwd")); err == nil && os.SameFile(got, want) {
			command, _ := os.ReadFile(filepath.Join(process, "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}
