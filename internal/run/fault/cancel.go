package fault

import (
	"github.com/lockbench/lockbench/history"
)

// Cancel cancels the context of a worker's request, as a buyer who hangs up does.
var Cancel = define(Kind{
	Name: "cancel", Effect: history.Cancels,
	Strike: OnWorker(func(worker Worker, _ Args) Hit {
		if !worker.Cancel() {
			return Hit{}
		}
		return Hit{Note: "had its request cancelled"}
	}),
})
