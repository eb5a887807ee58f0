package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Failover replaces a lock node with a replica that lacks its latest writes.
var Failover = define(Kind{
	Name: "failover", Needs: []string{"lag"}, Effect: history.Forgets,
	Strike: OnNode(func(node Node, a Args) Hit {
		if !node.Failover(a.Lag) {
			return Hit{}
		}
		return Hit{Note: "failed over to a replica that was " + words.Duration(a.Lag) + " behind"}
	}),
})
