package fault

import (
	"github.com/lockbench/lockbench/history"
)

// Restart brings a lock node back with no keys and no scripts.
var Restart = define(Kind{
	Name: "restart", Effect: history.Forgets,
	Strike: OnNode(func(node Node, _ Args) Hit {
		node.Restart()
		return Hit{Note: "restarted with no data"}
	}),
})
