package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// SlowWork keeps a worker at its step, while the rest of its server runs on.
var SlowWork = define(Kind{
	Name: "slow-work", Needs: []string{"for"}, Effect: history.Slows, Inline: true,
	Strike: OnWorker(func(worker Worker, a Args) Hit {
		worker.Delay(a.For)
		return Hit{Note: "worked for " + words.Duration(a.For), For: a.For}
	}),
})
