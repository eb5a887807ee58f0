package sim

import (
	"runtime"
	"sync"
)

// This file, and mutexes.go, hold all that the simulator assumes of Go's runtime
// beyond its documentation. Each has a test that fails if a release of Go changes it.

// emptyPools empties every sync.Pool. The first collection moves a pool's values
// aside, and the second drops them.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}

// raiseStackSize makes new goroutines start with room for go-redis's deep calls.
// A lock that starts a goroutine for each command, as redsync does, otherwise
// spends a fifth of its time copying stacks. The runtime sizes new stacks by the
// average that its last collection saw, so this parks some large ones for good.
var raiseStackSize = sync.OnceFunc(func() {
	const ballast = 64
	var parked sync.WaitGroup
	parked.Add(ballast)
	for range ballast {
		go parkDeep(&parked, 0)
	}
	parked.Wait()
	runtime.GC()
})

//go:noinline
func parkDeep(parked *sync.WaitGroup, i int) byte {
	var room [6 << 10]byte
	room[i] = 1
	parked.Done()
	<-make(chan struct{})
	return room[i/2]
}
