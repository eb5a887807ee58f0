package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Pause freezes a server with all its workers and watchdogs, as a long garbage collection does.
var Pause = define(Kind{
	Name: "pause", Needs: []string{"for"}, Effect: history.Stops,
	Strike: OnServer(func(server Server, a Args) Hit {
		server.Pause(a.For)
		return Hit{Note: "froze for " + words.Duration(a.For), For: a.For}
	}),
})
