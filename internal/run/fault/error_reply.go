package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/text/words"
)

// ErrorReply makes a node answer a command with an error and not run it. With the
// field "for", the node goes on refusing every server for that long. NOSCRIPT is a
// flushed script cache, which lasts until each script has been loaded again.
var ErrorReply = define(Kind{
	Name: "error-reply", Needs: []string{"error"}, Accepts: []string{"for"}, Effect: history.Fails,
	Strike: OnCommand(func(a Args) (Fate, Hit) {
		hit := Hit{Note: "had " + a.Victim + " refused with " + string(a.Error)}
		if a.Error == refusal.NoScript {
			hit = Hit{Note: "had its script cache flushed", WholeNode: true}
		} else if a.For > 0 {
			hit = Hit{Note: "answered " + string(a.Error) + " for " + words.Duration(a.For), For: a.For, WholeNode: true}
		}
		return Fate{Error: a.Error}, hit
	}),
})
