package sim

import (
	"errors"
	"math/rand/v2"
	"net"
	"os/exec"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTheAgendaGivesStepsByTimeAndThenInOrderOfArrival(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		steps agenda
		model []step
	)
	for serial := range uint64(2000) {
		if s := (step{at: time.Duration(random.IntN(50)), serial: serial}); len(model) == 0 || random.IntN(5) < 3 {
			steps.push(s)
			model = append(model, s)
			slices.SortStableFunc(model, func(a, b step) int { return int(a.at - b.at) })
		} else if got := steps.pop(); got.serial != model[0].serial {
			t.Fatalf("got step %d, want %d", got.serial, model[0].serial)
		} else {
			model = model[1:]
		}
	}
}

// The address is refused as it is parsed, before there is a socket to send from.
func TestASimulatedAddressCannotBeDialledForReal(t *testing.T) {
	_, err := net.ResolveTCPAddr("tcp", address(1).String())
	if bad, ok := errors.AsType[*net.AddrError](err); !ok || bad.Err != "invalid port" || !address(1).IP.IsMulticast() {
		t.Errorf("%v resolves with %v, want an invalid port on a multicast host", address(1), err)
	}
}

func TestADeathIsBlamedOnTheLockOnlyIfItsCodeDied(t *testing.T) {
	const (
		header  = "\n\ngoroutine 7 [running]:\nruntime.throw()\n\t/go/src/runtime/panic.go:1 +0x1\n"
		lock    = "example.com/mine.acquire()\n\t/src/mine.go:12 +0x1\n"
		harness = "github.com/lockbench/lockbench/internal/run/wire.(*Conn).Write()\n\t/src/conn.go:5 +0x1\n"
		client  = "github.com/redis/go-redis/v9.(*Client).Process()\n\t/src/redis.go:5 +0x1\n"
	)
	for stderr, want := range map[string]string{
		"panic: oops" + header + lock:                         "the lock crashed at mine.go:12 with panic: oops",
		"panic: oops" + header + client + lock:                "the lock crashed at mine.go:12 with panic: oops",
		"panic: oops" + header + harness + client + lock:      "lockbench itself crashed with panic: oops",
		"fatal error: runtime: out of memory" + header + lock: "the simulator ran out of memory",
		"": "the simulator's process ended (signal: killed)",
	} {
		if got := describeDeath(stderr, errors.New("signal: killed")); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// On a starved machine, a run may wait for a mutex at one look and be running at the next.
func TestOnlyALastingWaitForAMutexIsBlamedOnTheLock(t *testing.T) {
	for looks, blamed := range map[string]bool{"mmmm": true, "mmmrmmmrmmm": false, "rmrmmmm": true} {
		var (
			dog watchdog
			err error
		)
		for rest := looks; rest != "" && err == nil; {
			err = dog.tick(0, func() []goroutine {
				state := map[byte]string{'m': "sync.Mutex.Lock", 'r': "runnable"}[rest[0]]
				rest = rest[1:]
				return []goroutine{{state: state, bubble: 1}}
			})
		}
		if unfit, ok := errors.AsType[*UnfitError](err); (ok && unfit.Mutex) != blamed {
			t.Errorf("the looks %s gave %v", looks, err)
		}
	}
}

// The tests below fail when a release of Go changes what tricks.go and mutexes.go rely on.

func TestTwoCollectionsEmptyAPool(t *testing.T) {
	var pool sync.Pool
	for range 100 {
		pool.Put(new(int))
	}
	if emptyPools(); pool.Get() != nil {
		t.Error("the pool still has a value")
	}
}

func TestParkedGoroutinesRaiseTheSizeOfNewStacks(t *testing.T) {
	raiseStackSize()
	emptyPools()
	size := []metrics.Sample{{Name: "/gc/stack/starting-size:bytes"}}
	if metrics.Read(size); size[0].Value.Uint64() < 8<<10 {
		t.Errorf("new stacks have %d bytes, want 8 KiB or more", size[0].Value.Uint64())
	}
}

func TestTheEditsForMutexesFitThisRuntime(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err == nil {
		_, err = writeOverlay(strings.TrimSpace(string(root)), t.TempDir())
	}
	if err != nil {
		t.Error(err)
	}
}
