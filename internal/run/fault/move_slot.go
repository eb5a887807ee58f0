package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// MoveSlot moves the lock's slot to another primary, as resharding does. While it lasts,
// commands meet ASK, and those on several keys may meet TRYAGAIN. Then they meet MOVED.
var MoveSlot = define(Kind{
	Name: "move-slot", Needs: []string{"for"}, Effect: history.Fails,
	Topologies: []strategies.Topology{strategies.Cluster},
	Strike: OnNode(func(node Node, a Args) Hit {
		if !node.(Deployment).MoveSlot(a.For) {
			return Hit{}
		}
		return Hit{Note: "moved the lock's slot to another primary over " + words.Duration(a.For), For: a.For}
	}),
})
