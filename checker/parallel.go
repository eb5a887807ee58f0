package checker

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

// firstIllegal asks porcupine about the parts of a history, on all cores. fill turns a part
// into a window, and must be safe for concurrent use. It returns the first part that is
// illegal with its window, or a nil window if all are legal.
func firstIllegal[Part int | counterCut](parts iter.Seq[Part], fill func(*Window, Part)) (first Part, window *Window) {
	// A core gets enough windows at a time to be worth waking.
	const perCore = 128
	var batch []Part
	cores := runtime.GOMAXPROCS(0)
	judgeBatch := func() {
		shares := slices.Collect(slices.Chunk(batch, perCore))
		windows, illegal := make([]Window, len(shares)), make([]int, len(shares))
		judge := func(i int) {
			illegal[i] = slices.IndexFunc(shares[i], func(part Part) bool {
				fill(&windows[i], part)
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
		batch = batch[:0]
	}
	for part := range parts {
		if batch = append(batch, part); len(batch) == perCore*cores {
			if judgeBatch(); window != nil {
				return first, window
			}
		}
	}
	judgeBatch()
	return first, window
}
