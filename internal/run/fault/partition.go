package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Partition cuts a server off from some nodes. A silent partition drops packets,
// which TCP sends again once it has healed. A refusing one resets each connection that is used.
var Partition = define(Kind{
	Name: "partition", Needs: []string{"for"}, Accepts: []string{"mode"}, Effect: history.Fails,
	Strike: OnLink(func(a Args) (Fate, Hit) {
		note := "was cut off from " + a.Victim + " for " + words.Duration(a.For)
		return Fate{Dropped: !a.Refusing, Reset: a.Refusing}, Hit{Note: note, For: a.For}
	}),
})
