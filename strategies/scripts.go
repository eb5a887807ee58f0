package strategies

import (
	"embed"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// script loads lua/NAME.lua while the package is initialised.
func script(name string) *redis.Script { return redis.NewScript(luaSource(name)) }

func luaSource(name string) string {
	source, err := luaFiles.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(source)
}

// held turns the reply of an owner-checked command, zero when the check fails,
// into an error.
func held(n int64, err error) error {
	if err == nil && n == 0 {
		return ErrNotHeld
	}
	return err
}
