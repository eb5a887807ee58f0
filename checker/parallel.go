package checker

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

// part is what one window is made from: the place of its first claim, or a counter's entries.
type part interface{ int | counterCut }

// windowsPerCore is how many windows a core gets at a time, which is enough to be worth waking it.
const windowsPerCore = 128

// firstIllegal asks porcupine about the parts of a history, on all cores. fill turns a part
// into a window, and must be safe for concurrent use. It returns the first part that is
// illegal with its window, or a nil window if all are legal.
func firstIllegal[P part](parts iter.Seq[P], fill func(*Window, P)) (P, *Window) {
	var batch []P
	size := windowsPerCore * runtime.GOMAXPROCS(0)
	for p := range parts {
		if batch = append(batch, p); len(batch) < size {
			continue
		}
		if first, window := firstIllegalInBatch(batch, fill); window != nil {
			return first, window
		}
		batch = batch[:0]
	}
	return firstIllegalInBatch(batch, fill)
}

// firstIllegalInBatch judges the last share itself, so a short history starts no goroutine here.
func firstIllegalInBatch[P part](batch []P, fill func(*Window, P)) (first P, window *Window) {
	shares := slices.Collect(slices.Chunk(batch, windowsPerCore))
	windows, illegal := make([]Window, len(shares)), make([]int, len(shares))
	judge := func(i int) {
		illegal[i] = slices.IndexFunc(shares[i], func(p P) bool {
			fill(&windows[i], p)
			return !windows[i].legal()
		})
	}
	var others sync.WaitGroup
	for i := range shares {
		if i < len(shares)-1 {
			others.Go(func() { judge(i) })
		} else {
			judge(i)
		}
	}
	others.Wait()
	if i := slices.IndexFunc(illegal, func(at int) bool { return at >= 0 }); i >= 0 {
		first, window = shares[i][illegal[i]], &windows[i]
	}
	return first, window
}
