package fault

import (
	"github.com/lockbench/lockbench/history"
)

// LoseRequest and LoseReply end a connection just as a command, or its reply, is to cross it.
var (
	LoseRequest = define(Kind{Name: "lose-request", Accepts: []string{"mode"}, Effect: history.Fails, Strike: OnCommand(lose)})
	LoseReply   = define(Kind{Name: "lose-reply", Accepts: []string{"mode"}, Effect: history.Fails, OnReply: true, Strike: OnCommand(lose)})
)

func lose(a Args) (Fate, Hit) {
	if a.Refusing {
		return Fate{Reset: true}, Hit{Note: "lost " + a.Victim + " when the connection was reset"}
	}
	return Fate{Dead: true}, Hit{Note: "lost " + a.Victim}
}
