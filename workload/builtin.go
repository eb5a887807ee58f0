package workload

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
)

//go:embed scenarios/*.yaml
var builtinFiles embed.FS

// Core names the built-in scenarios that run by default.
var Core = []string{"single-server", "calm", "crash", "slow-work", "long-pause"}

// Builtin names the built-in scenarios that run on both engines.
var Builtin = append(slices.Clone(Core),
	"overload", "cancel", "crash-on-acquire", "release-race", "lost-reply", "lost-release-reply",
	"partition", "failover", "restart", "clock-jump", "eviction", "busy-node", "script-flush", "minority-down",
	"chaos", "tutorial")

// Live names the other built-in scenarios, which only the live engine runs.
var Live = []string{"split-brain", "slot-move", "lost-commit-reply"}

// All names every built-in scenario.
var All = slices.Concat(Builtin, Live)

// Source returns the text of a built-in scenario's file.
func Source(name string) (text string, ok bool) {
	file, err := builtinFiles.ReadFile("scenarios/" + name + ".yaml")
	return string(file), err == nil
}

// Load reads the built-in scenario of that name, or else the file at that path.
func Load(nameOrPath string, settings ...Setting) (Scenario, error) {
	if text, ok := Source(nameOrPath); ok {
		return Parse(nameOrPath, strings.NewReader(text), settings...)
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, `./\`) {
		return Scenario{}, words.Unknown("scenario", nameOrPath, All)
	} else if err != nil {
		return Scenario{}, err
	}
	defer file.Close()
	return Parse(nameOrPath, file, settings...)
}
