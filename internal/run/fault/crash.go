package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Crash kills a server. With the field "restart", a fresh one takes its place.
var Crash = define(Kind{
	Name: "crash", Accepts: []string{"restart"}, Effect: history.Kills,
	Strike: OnServer(func(server Server, a Args) Hit {
		if server.Crash(a.Restart); a.Restart == Never {
			return Hit{Note: "crashed"}
		}
		return Hit{Note: "crashed for " + words.Duration(a.Restart), For: a.Restart}
	}),
})
