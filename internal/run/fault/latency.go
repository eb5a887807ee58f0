package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Latency slows a server's traffic to some nodes, in each direction.
var Latency = define(Kind{
	Name: "latency", Needs: []string{"for", "delay"}, Accepts: []string{"jitter"}, Effect: history.Delays,
	Strike: OnLink(func(a Args) (Fate, Hit) {
		note := "had " + words.Duration(a.Delay) + " more latency to " + a.Victim + " for " + words.Duration(a.For)
		return Fate{Delay: a.Delay, Jitter: a.Jitter}, Hit{Note: note, For: a.For}
	}),
})
