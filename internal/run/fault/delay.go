package fault

import (
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
)

// DelayRequest and DelayReply hold up a command, or its reply, and whatever follows
// on its connection. A delayed command runs even if its client has given up.
var (
	DelayRequest = define(Kind{Name: "delay-request", Needs: []string{"for"}, Effect: history.Delays, Strike: OnCommand(delay)})
	DelayReply   = define(Kind{Name: "delay-reply", Needs: []string{"for"}, Effect: history.Delays, OnReply: true, Strike: OnCommand(delay)})
)

func delay(a Args) (Fate, Hit) {
	return Fate{Delay: a.For}, Hit{Note: "had " + a.Victim + " delayed by " + words.Duration(a.For), For: a.For}
}
