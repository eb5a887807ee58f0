package wire

import (
	"bytes"
	"runtime"
	"sync"

	"github.com/lockbench/lockbench/workload"
)

// Callers ties goroutines to the workers of one server. It is the slow way to
// find a command's request, for locks whose API takes no context.
type Callers struct{ workers sync.Map }

// Adopt notes that the calling goroutine runs w.
func (c *Callers) Adopt(w *workload.Worker) { c.workers.Store(currentGoroutine(), w) }

func currentGoroutine() string {
	var stack [32]byte
	return idAfter(stack[:runtime.Stack(stack[:], false)], "goroutine ")
}

// current returns the request of the worker that this goroutine runs or was started by.
func (c *Callers) current() *workload.Request {
	stack := make([]byte, 16<<10)
	stack = stack[:runtime.Stack(stack, false)]
	for _, id := range []string{idAfter(stack, "goroutine "), idAfter(stack, " in goroutine ")} {
		if w, ok := c.workers.Load(id); ok {
			return w.(*workload.Worker).Current()
		}
	}
	return nil
}

func idAfter(stack []byte, marker string) string {
	_, rest, _ := bytes.Cut(stack, []byte(marker))
	return string(rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))])
}
