package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// SplitBrain cuts a primary and one server off from everyone else. The others elect a
// new primary. What the old one grants meanwhile is lost when it comes back as a replica.
var SplitBrain = define(Kind{
	Name: "split-brain", Needs: []string{"for"}, Effect: history.Forgets,
	Topologies: []strategies.Topology{strategies.Sentinel, strategies.Cluster},
	Strike: OnNode(func(node Node, a Args) Hit {
		server := node.(Deployment).Split(a.For)
		if server == "" {
			return Hit{}
		}
		return Hit{Note: "had its primary cut off from all but " + server + " for " + words.Duration(a.For), For: a.For}
	}),
})
