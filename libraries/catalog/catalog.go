// Package catalog lists the lock libraries, and builds what each needs to run.
package catalog

import (
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Library is one way to use one shipping lock library.
type Library struct {
	// Name is also the name of its strategy.
	Name    string
	Summary string
	// Language says how it is built and started.
	Language *Language
	// args follow the language's command. One with a slash is a path in the libraries folder.
	args []string
}

// All lists the libraries in the order of the scoreboard.
var All = []Library{
	{"java-redisson", "Redisson's RLock, with its watchdog", Java, []string{"java-redisson"}},
	{"java-redisson-lease", "Redisson's RLock, with a lease time", Java, []string{"java-redisson-lease"}},
	{"java-redisson-fair", "Redisson's fair lock", Java, []string{"java-redisson-fair"}},
	{"java-redisson-fenced", "Redisson's fenced lock", Java, []string{"java-redisson-fenced"}},
	{"spring-integration", "Spring Integration's RedisLockRegistry", Java, []string{"spring-integration"}},
	{"spring-integration-renewing", "The same, with a scheduler that renews", Java, []string{"spring-integration-renewing"}},
	{"redis-py", "redis-py's Lock, on a client from Redis()", Python, []string{"python/redis_py_adapter.py"}},
	{"redis-py-url", "redis-py's Lock, on a client from from_url", Python, []string{"python/redis_py_adapter.py", "url"}},
	{"python-redis-lock", "python-redis-lock's Lock", Python, []string{"python/python_redis_lock_adapter.py"}},
	{"pottery", "pottery's Redlock, on three nodes", Python, []string{"python/pottery_adapter.py"}},
	{"redlock-4", "redlock 4's lock, on three nodes", Node, []string{"node/redlock-4.js"}},
	{"redlock-5", "redlock 5's acquire, on three nodes", Node, []string{"node/redlock-5.js"}},
	{"redlock-5-using", "redlock 5's using, which renews, on three nodes", Node, []string{"node/redlock-5-using.js"}},
	{"redis-semaphore", "redis-semaphore's Mutex, which renews", Node, []string{"node/redis-semaphore.js"}},
	{"rueidislock", "rueidis's Locker, which renews", Go, nil},
	{"go-zero", "go-zero's RedisLock", Go, nil},
	{"redsync-redigo", "redsync on redigo, on three nodes", Go, nil},
}

// Find returns the libraries of these names, each once. The name "all" stands for every library.
func Find(names ...string) ([]Library, error) {
	known := []string{"all"}
	for _, library := range All {
		known = append(known, library.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, words.Unknown("library", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(All), func(l Library) bool {
		return !slices.Contains(names, l.Name) && !slices.Contains(names, "all")
	}), nil
}

// Command returns the shell text that starts the library's adapter, where dir is the
// path of the libraries folder. It is empty for a Go library, which needs no adapter.
func (l Library) Command(dir string) string {
	command := slices.Concat(l.Language.command, l.args)
	for i, word := range command {
		if strings.Contains(word, "/") {
			command[i] = filepath.Join(dir, word)
		}
	}
	return shellescape.QuoteCommand(command)
}

// Lockbench returns the command line that runs a lockbench command, such as "search",
// on the libraries with the live engine. Build must have built them.
func Lockbench(dir, command string, libraries ...Library) []string {
	var names, adapters []string
	for _, l := range libraries {
		names = append(names, l.Name)
		if l.Language != Go {
			adapters = append(adapters, "--exec", l.Name+"="+l.Command(dir))
		}
	}
	// The separator stays even where dir is the working directory, so that PATH is not searched.
	line := []string{dir + string(filepath.Separator) + program(libraries).output, command, "--strategy", strings.Join(names, ",")}
	if command != "bench" { // A benchmark is always live.
		line = append(line, "--engine", "live")
	}
	return append(line, adapters...)
}
