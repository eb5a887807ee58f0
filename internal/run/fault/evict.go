package fault

import (
	"github.com/lockbench/lockbench/history"
)

// Evict removes a lock's keys from a node, as a node that is short of memory may.
var Evict = define(Kind{
	Name: "evict", Effect: history.Forgets,
	Strike: OnNode(func(node Node, _ Args) Hit {
		if !node.Evict() {
			return Hit{}
		}
		return Hit{Note: "evicted the lock's key"}
	}),
})
