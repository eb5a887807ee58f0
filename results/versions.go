package results

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

const module = "github.com/lockbench/lockbench"

// libraries names the modules whose versions can change a history.
var libraries = map[string]string{
	module:                             "lockbench",
	"github.com/redis/go-redis/v9":     "go-redis",
	"github.com/go-redsync/redsync/v4": "redsync",
	"github.com/bsm/redislock":         "redislock",
	"github.com/alicebob/miniredis/v2": "miniredis",
}

func versions() map[string]string {
	found := map[string]string{"go": runtime.Version(), "lockbench": "(devel)"}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if name := libraries[m.Path]; name != "" {
				found[name] = cmp.Or(m.Version, "(devel)")
			}
		}
	}
	return found
}
