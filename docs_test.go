package lockbench_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	link       = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	// A command that needs real servers is checked for its flags only. The live engine's tests run it.
	needsServers = regexp.MustCompile(`^lockbench bench|--engine live|--redis|--exec`)
)

// The shell function stands in for the program, and cuts each command's work down.
const quickLockbench = `lockbench() {
	case "$1" in
	run|sweep) "$PROGRAM" "$@" --runs 1 ;;
	search) "$PROGRAM" "$@" --budget 60 ;;
	*) "$PROGRAM" "$@" ;;
	esac
}
`

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "README.md") {
		text, readErr := os.ReadFile(path)
		texts[path], err = string(text), errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestCommandsInTheDocsRun(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("it builds the program and needs a POSIX shell")
	}
	program := testenv.Build(t)
	for path, text := range pages(t) {
		t.Run(path, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples", "scenarios"), os.DirFS("examples/scenarios")); err != nil {
				t.Fatal(err)
			}
			for _, command := range commandsIn(text) {
				if needsServers.MatchString(command) {
					command = strings.Replace(command, " --", " --help --", 1) + " --help"
				}
				cmd := exec.Command("sh", "-c", quickLockbench+command)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "PROGRAM="+program)
				output, err := cmd.CombinedOutput()
				// These two show a violation, which is their exit code 1.
				finds := strings.HasPrefix(command, "lockbench check") || strings.HasPrefix(command, "lockbench search")
				if err != nil && (!finds || cmd.ProcessState.ExitCode() != 1) {
					t.Errorf("%s: %v\n%s", command, err, output)
				}
			}
		})
	}
}

func commandsIn(page string) (commands []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			line, _, _ = strings.Cut(strings.Replace(line, "go run ./cmd/lockbench", "lockbench", 1), " # ")
			if strings.HasPrefix(line, "lockbench ") {
				commands = append(commands, strings.TrimSpace(line))
			}
		}
	}
	return commands
}
