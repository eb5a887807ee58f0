package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// ClockJump moves a lock node's clock ahead, so that its keys expire early.
var ClockJump = define(Kind{
	Name: "clock-jump", Needs: []string{"by"}, Effect: history.Forgets,
	Strike: OnNode(func(node Node, a Args) Hit {
		node.JumpClock(a.By)
		return Hit{Note: "had its clock jump ahead by " + words.Duration(a.By)}
	}),
})
